/** What the simulator's and the local host's command lines have in common. */
import { UserError } from '../user-error.ts';

export const PORT_IN_USE = 'That port is in use: choose another with --port.';

export function portOf(option: string, text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new UserError(`${option} must be a number from 0 to 65535, not ${JSON.stringify(text)}.`);
}
