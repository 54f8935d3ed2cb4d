/** Lets a long name break after its separators, so that it need not break in the middle of a word. */
export function Breakable({ children }: { children: string }) {
  return <>{children.split(/(?<=[:/_.])/).flatMap((part, at) => (at === 0 ? [part] : [<wbr key={at} />, part]))}</>;
}
