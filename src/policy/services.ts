/** Which services a role is for. */
import type { Permissions } from '../azure/roles.ts';
import { distinct } from '../distinct.ts';

/** Most built-in roles allow a little in these, whatever they are for. */
const INCIDENTAL = /^microsoft\.(authorization|insights|resourcehealth|resources|support)$/;

/** Lower-case resource providers, or `*` for a role such as Reader. */
export function servicesOf(permissions: Permissions[]): string[] {
  const all = distinct(
    permissions
      .flatMap(({ actions, dataActions }) => [...actions, ...dataActions])
      .map((action) => action.trim().toLowerCase().split('/', 1).join('')),
  );
  const particular = all.filter((service) => !INCIDENTAL.test(service));
  return particular.length > 0 ? particular : all;
}
