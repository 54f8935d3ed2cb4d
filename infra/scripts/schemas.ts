import { writeFileSync } from "node:fs";
import { apiDocuments } from "../api/documents.ts";

for (const [path, text] of apiDocuments()) writeFileSync(path, text);
