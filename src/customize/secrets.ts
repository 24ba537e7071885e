const SECRET_NAMES =
  /^(\.env|\.env[.-].+|.+\.env|\.envrc|\.dev\.vars|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|\.vault-token|\.claude\.json|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.+\.(pem|key|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars)|\.?(credentials|secrets?)\.(json|ya?ml|toml)|service[-_]?account.*\.json)$/i;
const NOT_SECRET =
  /[.-](example|sample|template|dist|defaults?|schema|pub)(\.env)?$|^(example|sample|template)\.env$|\.(ts|js|mjs|cjs|md)$/i;
const SECRET_PLACES =
  /\/(\.ssh|\.gnupg|\.aws|\.azure|\.kube|\.config\/(gcloud|gh))(\/|$)|\/\.docker\/config\.json$|^\/proc\/.+\/environ$|^\/etc\/shadow$/i;

/** Whether a file is of a kind that usually holds keys or passwords. */
export function isSecretFile(file: string): boolean {
  const slashed = file.replaceAll('\\', '/');
  const name = slashed.slice(slashed.lastIndexOf('/') + 1);
  return SECRET_PLACES.test(slashed) || (SECRET_NAMES.test(name) && !NOT_SECRET.test(name));
}
