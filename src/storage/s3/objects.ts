import { createHash } from "node:crypto";
import type { ClientRequest } from "node:http";
import {
  DeleteObjectCommand,
  DeleteObjectsCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  type ObjectCannedACL,
  PutObjectCommand,
  type PutObjectCommandInput,
  S3Client,
} from "@aws-sdk/client-s3";
import pLimit from "p-limit";
import { contentTypeOf, PARALLEL_REQUESTS } from "../backend.ts";
import type { ListedObject, ObjectStore } from "../store.ts";
import { awsFailure, type ClientOptions, statusOf } from "./client.ts";
import type { S3Settings } from "./settings.ts";

const DELETES_PER_REQUEST = 1000;
const PRECONDITION_FAILED = 412;

const isMissingKey = (thrown: unknown): boolean => (thrown as Error).name === "NoSuchKey";

/** MinIO hangs up after it refuses a write, without saying so, and the next request on that connection would fail. */
function closeAfterRefusal(client: S3Client): void {
  client.middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      const { statusCode, body } = result.response as { statusCode: number; body?: { req?: ClientRequest } };
      if (statusCode === PRECONDITION_FAILED && body?.req) body.req.shouldKeepAlive = false;
      return result;
    },
    { step: "deserialize", priority: "low" },
  );
}

type Encryption = Pick<PutObjectCommandInput, "ServerSideEncryption" | "SSEKMSKeyId">;

export function s3Store(settings: S3Settings, options: ClientOptions): ObjectStore {
  const { bucket: Bucket, encrypt, kms_key_id, sse_customer_key } = settings;
  const client = new S3Client({
    ...options,
    endpoint: settings.endpoints?.s3,
    forcePathStyle: settings.use_path_style,
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    expectContinueHeader: false,
    cacheMiddleware: true,
  });
  closeAfterRefusal(client);
  // As in OpenTofu, the keys count only with `encrypt`.
  const ownKey = encrypt && sse_customer_key && { SSECustomerAlgorithm: "AES256", SSECustomerKey: sse_customer_key };
  const managed: Encryption = kms_key_id
    ? { ServerSideEncryption: "aws:kms", SSEKMSKeyId: kms_key_id }
    : { ServerSideEncryption: "AES256" };
  const failure = (verb: string, key: string, thrown: unknown) => awsFailure(`${verb} s3://${Bucket}/${key}`, thrown);

  async function deleteOne(Key: string, IfMatch?: string): Promise<void> {
    try {
      await client.send(new DeleteObjectCommand({ Bucket, Key, IfMatch }));
    } catch (thrown) {
      if (IfMatch && statusOf(thrown) === 501) return deleteOne(Key);
      if (statusOf(thrown) !== PRECONDITION_FAILED && !isMissingKey(thrown)) throw failure("delete", Key, thrown);
    }
  }

  async function deleteMany(keys: readonly string[]): Promise<void> {
    const Delete = { Objects: keys.map((Key) => ({ Key })), Quiet: true };
    const left = await client.send(new DeleteObjectsCommand({ Bucket, Delete })).then(
      ({ Errors = [] }) => Errors.map(({ Key = "" }) => Key),
      // Many S3-compatible stores refuse the checksum that the SDK puts on this request.
      () => keys,
    );
    await pLimit(PARALLEL_REQUESTS).map(left, (key) => deleteOne(key));
  }

  return {
    async get(Key) {
      try {
        const { Body, ETag = "" } = await client.send(new GetObjectCommand({ Bucket, Key, ...ownKey }));
        const bytes = (await Body?.transformToByteArray()) ?? new Uint8Array();
        return { body: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), version: ETag };
      } catch (thrown) {
        if (isMissingKey(thrown)) return undefined;
        throw failure("read", Key, thrown);
      }
    },

    async put(Key, Body, { ifVersion } = {}) {
      const tags = Key.endsWith(".tflock") ? settings.lock_tags : settings.state_tags;
      const command = new PutObjectCommand({
        Bucket,
        Key,
        Body,
        ContentType: contentTypeOf(Key),
        ChecksumSHA256: settings.skip_s3_checksum ? undefined : createHash("sha256").update(Body).digest("base64"),
        IfMatch: ifVersion ?? undefined,
        IfNoneMatch: ifVersion === null ? "*" : undefined,
        ACL: (settings.acl as ObjectCannedACL) || undefined,
        Tagging: new URLSearchParams(tags).toString() || undefined,
        ...(ownKey || (encrypt && managed)),
      });
      try {
        return { kind: "written", version: (await client.send(command)).ETag ?? "" };
      } catch (thrown) {
        if (statusOf(thrown) === PRECONDITION_FAILED || isMissingKey(thrown)) return { kind: "conflict" };
        throw failure("write", Key, thrown);
      }
    },

    async list(Prefix) {
      const found: ListedObject[] = [];
      let ContinuationToken: string | undefined;
      do {
        const page = await client
          .send(new ListObjectsV2Command({ Bucket, Prefix, ContinuationToken }))
          .catch((thrown: unknown) => Promise.reject(failure("list", Prefix, thrown)));
        for (const { Key = "", LastModified = new Date(0) } of page.Contents ?? []) {
          found.push({ key: Key, modified: LastModified });
        }
        ContinuationToken = page.NextContinuationToken;
      } while (ContinuationToken);
      // A directory bucket lists in no order.
      return found.sort((a, b) => (a.key < b.key ? -1 : 1));
    },

    async delete(keys, condition) {
      const all = [keys].flat();
      if (condition || all.length === 1) {
        await Promise.all(all.map((key) => deleteOne(key, condition?.ifVersion)));
        return;
      }
      for (let start = 0; start < all.length; start += DELETES_PER_REQUEST) {
        await deleteMany(all.slice(start, start + DELETES_PER_REQUEST));
      }
    },
  };
}
