import { onTestFinished, vi } from "vitest";
import { scratchFolder } from "./scratch.js";

/** Points Google's clients, here and in child processes, at a fake, and leaves them no credentials to find. */
export function useGoogleFake(variable, address) {
  const emptyHome = scratchFolder();
  const variables = {
    [variable]: address,
    METADATA_SERVER_DETECTION: "none",
    GOOGLE_CLOUD_PROJECT: "test-project",
    GOOGLE_APPLICATION_CREDENTIALS: undefined,
    google_application_credentials: undefined,
    HOME: emptyHome,
    APPDATA: emptyHome,
    CLOUDSDK_CONFIG: emptyHome,
    NO_PROXY: "127.0.0.1",
    no_proxy: "127.0.0.1",
    no_grpc_proxy: "127.0.0.1",
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}
