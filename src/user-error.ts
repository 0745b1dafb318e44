/** A fault in what the user supplied. Its message is the whole story, so it is shown without a stack. */
export class UserError extends Error {
  override name = 'UserError';
}
