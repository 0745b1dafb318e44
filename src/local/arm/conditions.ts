/** Values by attribute, such as `@request[microsoft.authorization/roleassignments:principaltype]`, all in lower case. */
export type Attributes = Record<string, string | undefined>;

const TOKEN = /@\w+\[[^\]]*\]|\{[^}]*\}|'[^']*'|&&|\|\||[\w:-]+|\S/g;
const COMPARISON = /^(?:foranyof(any|all)values:)?(?:guid|string)(not)?equals(?:ignorecase)?$/;

/** Evaluates a condition of the kind that constrains who may assign which roles. Throws on any other. */
export function conditionHolds(condition: string, action: string, attributes: Attributes): boolean {
  const tokens: string[] = condition.toLowerCase().match(TOKEN) ?? [];
  const take = (...wanted: string[]): boolean => wanted.includes(tokens[0] ?? '') && tokens.shift() !== undefined;
  const values = (): string[] => (tokens.shift() ?? '').replace(/[{}'\s]/g, '').split(',');
  const unreadable = (): Error => new Error(`The simulator cannot evaluate the condition ${condition}`);

  function either(): boolean {
    const results = [both()];
    while (take('or', '||')) results.push(both());
    return results.includes(true);
  }

  function both(): boolean {
    const results = [term()];
    while (take('and', '&&')) results.push(term());
    return !results.includes(false);
  }

  function term(): boolean {
    if (take('!', 'not')) return !term();
    if (take('actionmatches')) return values().includes(action.toLowerCase());
    if (!take('(')) return comparison();
    const result = either();
    if (!take(')')) throw unreadable();
    return result;
  }

  function comparison(): boolean {
    const actual = attributes[tokens.shift() ?? ''];
    const operator = COMPARISON.exec(tokens.shift() ?? '');
    if (!operator) throw unreadable();
    const [, quantifier, negated] = operator;
    const holds = (value: string): boolean => actual !== undefined && (actual === value) !== Boolean(negated);
    return quantifier === 'all' ? values().every(holds) : values().some(holds);
  }

  const result = either();
  if (tokens.length > 0) throw unreadable();
  return result;
}
