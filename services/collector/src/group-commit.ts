import { oneAtATime } from "@runcast/service-kit";
import type { Candidate } from "@runcast/store";
import { fitsChunk } from "./events.ts";
import type { Stored } from "./gate.ts";
import type { DurableStore, Note } from "./intake.ts";

interface Group {
  candidates: Candidate[];
  notes: Note[];
  characters: number;
  stored: Promise<Stored>;
}

/** Joins the chunks that arrive while another is being stored, so that many small requests share one sync to disk. */
export function withGroupCommit(store: DurableStore): DurableStore {
  const inTurn = oneAtATime();
  let open: Group | undefined;
  const newGroup = (): Group => {
    const candidates: Candidate[] = [];
    const notes: Note[] = [];
    const stored = inTurn(() => {
      if (open?.candidates === candidates) open = undefined;
      return store(candidates, notes);
    });
    return { candidates, notes, characters: 0, stored };
  };

  return async (candidates, notes) => {
    const characters = [...candidates.map(({ text }) => text), ...notes].reduce((sum, text) => sum + text.length, 0);
    if (!open || !fitsChunk(open.candidates.length + candidates.length, open.characters + characters))
      open = newGroup();
    open.characters += characters;
    open.notes.push(...notes);
    const end = open.candidates.push(...candidates);
    const { verdicts, ticket } = await open.stored;
    return { verdicts: verdicts.slice(end - candidates.length, end), ticket };
  };
}
