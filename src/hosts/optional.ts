import { UserError } from "../env/errors.js";

/** These libraries are optional peers: they are large, and compile code when they are installed. */
export async function optional<Module>(name: string, loading: Promise<Module>): Promise<Module> {
  try {
    return await loading;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new UserError(
      `these hosts need the ${name} package; run \`npm install ${name}\` where weirtest is installed, or \`npm run add-hosts\` in a clone`,
    );
  }
}
