const MAX_REMEMBERED = 4_096;

/**
 * Puts names between a prefix and a suffix, and remembers the results. A string that was just joined must be copied
 * and hashed before it can be a key, which costs several times the look-up itself.
 */
export function namer(prefix: string, suffix = ""): (name: string) => string {
  const remembered = new Map<string, string>();
  return (name) => {
    let joined = remembered.get(name);
    if (joined !== undefined) return joined;
    if (remembered.size === MAX_REMEMBERED) remembered.clear();
    joined = prefix + name + suffix;
    remembered.set(name, joined);
    return joined;
  };
}
