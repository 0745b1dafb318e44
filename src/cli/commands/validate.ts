import { loadPolicy, policyPath, type Options } from '../options.ts';
import { markdown, plain } from '../render/escape.ts';
import { count, print } from '../render/print.ts';

export async function validate(options: Options): Promise<number> {
  const { owner, mode, hash, rules, roles } = await loadPolicy(options);
  const file = policyPath(options);
  const line = `${file} is valid: ${count(rules.length, 'rule')}, ${count(roles.length, 'custom role')}, owner ${owner}, mode ${mode}, hash ${hash}.`;
  print(
    options,
    { valid: true, owner, mode, hash, rules: rules.length, roles: roles.length },
    { text: () => plain(line), markdown: () => markdown(line) },
  );
  return 0;
}
