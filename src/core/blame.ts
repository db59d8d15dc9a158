import { ClientBrokenError } from "../clients/client.js";
import { messageOf, UserError } from "../env/errors.js";
import { Damage } from "../history/datum.js";

export class PluginError extends UserError {
  override readonly name = "PluginError";

  constructor(file: string, what: string) {
    super(`the plug-in ${file} ${what}`);
  }
}

/** The members whose results are a plug-in's own objects or functions too. */
const MAKERS: readonly PropertyKey[] = ["create", "start", "openWorker", "prepare", "checker", "view", "page"];

/**
 * The same part, except that whatever it throws names its file. A client's calls are the exception: their failures are
 * the system's, unless they are plainly defects.
 */
export function blamed<T extends object>(file: string, part: T, kind?: "client"): T {
  function blame(error: unknown, member: PropertyKey): unknown {
    const isDefect = error instanceof TypeError || error instanceof ReferenceError;
    const isOurs =
      error instanceof PluginError ||
      error instanceof Damage ||
      (error instanceof Error && error.name === "NoEffectError");
    const place = isDefect ? ` (${error.stack?.split("\n")[1]?.trim()})` : "";
    const what = `failed in ${String(member)}: ${messageOf(error)}${place}`;
    if (kind !== "client" || member === "create") return isOurs ? error : new PluginError(file, what);
    return isDefect ? new ClientBrokenError(`the plug-in ${file} ${what}`) : error;
  }

  function wrap(value: unknown, member: PropertyKey, self?: object): unknown {
    const isMaker = MAKERS.includes(member);
    if (typeof value !== "function")
      return isMaker && typeof value === "object" && value !== null ? watched(value) : value;
    // A generator gives a value and the generator of the rest.
    const finish = (result: unknown): unknown =>
      member === "operations" && Array.isArray(result)
        ? [result[0], wrap(result[1], member)]
        : isMaker
          ? wrap(result, member)
          : result;
    const fail = (error: unknown): never => {
      throw blame(error, member);
    };
    return (...args: unknown[]): unknown => {
      try {
        const result: unknown = value.apply(self, args);
        return result instanceof Promise ? result.then(finish, fail) : finish(result);
      } catch (error) {
        return fail(error);
      }
    };
  }

  function watched<O extends object>(target: O): O {
    return new Proxy(target, { get: (_, member) => wrap(Reflect.get(target, member), member, target) });
  }

  return watched(part);
}
