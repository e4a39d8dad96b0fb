/** What is being done to an object. */
export type Operation = "refresh" | "import" | "read" | "open" | "create" | "update" | "delete" | "forget" | "provision";
