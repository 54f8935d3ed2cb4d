import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ensurePrograms } from "../../infra/local/programs.ts";

/** A self-signed certificate for one name, and its key, as PEM files in the folder. */
export function makeCertificate(folder: string, name = "IP:127.0.0.1"): { certFile: string; keyFile: string } {
  ensurePrograms("openssl");
  const [certFile, keyFile] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const subject = ["-subj", "/CN=runcast-test", "-addext", `subjectAltName=${name}`];
  const files = ["-out", certFile, "-keyout", keyFile];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], { stdio: "pipe" });
  return { certFile, keyFile };
}
