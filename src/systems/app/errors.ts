import { UserError } from "../../env/errors.js";

/** A mistake in the app file or a misdeed of the application that ends the run, with no verdict. */
export class AppError extends UserError {}

export function invalidApp(source: string, problems: readonly string[]): UserError {
  return new UserError(`${source} is not a valid app file:\n  ${problems.join("\n  ")}`);
}
