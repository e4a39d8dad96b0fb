import { sameWish, type Wish } from "../../engine/planning/wish.ts";
import { objectKey, type StateObject } from "../../state/state.ts";

/**
 * The objects that a plan has found to need no change. A further plan that wishes the same for the same object would
 * get the same answer, so it does not ask.
 */
export class SettledObjects {
  /** An object may be known both as it is stored and as it was read. */
  private readonly found = new Map<string, { wish: Wish; forms: StateObject[] }>();

  get isEmpty(): boolean {
    return this.found.size === 0;
  }

  add(wish: Wish, ...forms: [StateObject, ...StateObject[]]): void {
    this.found.set(objectKey(forms[0]), { wish, forms });
  }

  delete(object: StateObject): void {
    this.found.delete(objectKey(object));
  }

  every(test: (object: StateObject, wish: Wish) => boolean): boolean {
    return [...this.found.values()].every(({ forms, wish }) => forms.every((form) => test(form, wish)));
  }

  has(object: StateObject, wish: Wish): boolean {
    return this.find(object, wish) !== undefined;
  }

  /** The equal wish that it was settled with. */
  find(object: StateObject, wish: Wish): Wish | undefined {
    const found = this.found.get(objectKey(object));
    const isSame = (form: StateObject): boolean =>
      form.attributes === object.attributes &&
      form.private === object.private &&
      form.sensitivePaths.length === object.sensitivePaths.length;
    return found?.forms.some(isSame) && sameWish(found.wish, wish) ? found.wish : undefined;
  }
}
