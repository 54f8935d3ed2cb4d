import { rememberLast } from "../numbers/collections.ts";

const SEPARATORS = /[\s_.:/,-]+/g;
const MAX_PARTS = 6;

/** `DA48_L1` has the parts `DA48` and `L1`. A subject of one part has none. */
export const subjectParts = rememberLast((subject: string): readonly string[] => {
  const parts = subject.split(SEPARATORS, MAX_PARTS).filter(Boolean);
  return parts.length > 1 ? parts : [];
});

/** `a-b.c` has the stems `a-b` and `a`, longest first. */
export const subjectStems = rememberLast((subject: string): readonly string[] => {
  const stems: string[] = [];
  for (const { index } of subject.matchAll(SEPARATORS)) if (index > 0) stems.unshift(subject.slice(0, index));
  return stems.slice(0, MAX_PARTS);
});
