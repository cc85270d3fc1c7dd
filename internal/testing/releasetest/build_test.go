package releasetest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const checkout = "../../.."

// release is what goreleaser would attach to a GitHub release, and the key that signed it.
type release struct {
	version   string
	zip       []byte
	manifest  []byte
	sums      []byte
	signature []byte
	keyID     string
	publicKey string
}

func (r release) fileName(suffix string) string {
	return "terraform-provider-sagemaker_" + r.version + "_" + suffix
}

func (r release) zipName() string {
	return r.fileName(runtime.GOOS + "_" + runtime.GOARCH + ".zip")
}

// buildRelease runs goreleaser on the project's own configuration, for this platform only.
func buildRelease(t *testing.T) release {
	t.Helper()
	goreleaser := tool(t, "GORELEASER")
	run(t, nil, goreleaser, "check")

	dir := t.TempDir()
	dist, configPath := filepath.Join(dir, "dist"), filepath.Join(dir, "goreleaser.yml")
	config := string(read(t, checkout, ".goreleaser.yml"))
	for key, value := range map[string]string{"goos": runtime.GOOS, "goarch": runtime.GOARCH} {
		list := regexp.MustCompile(key + `: \[.*\b` + value + `\b.*\]`)
		if !list.MatchString(config) {
			t.Fatalf(".goreleaser.yml has no one-line %s list with %s", key, value)
		}
		config = list.ReplaceAllString(config, key+": ["+value+"]")
	}
	if err := os.WriteFile(configPath, []byte(config+"\ndist: "+dist+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}

	env, fingerprint := throwawayKey(t)
	run(t, append(env, "GPG_FINGERPRINT="+fingerprint), goreleaser, "release", "--snapshot", "--config", configPath)

	var metadata struct{ Version string }
	if err := json.Unmarshal(read(t, dist, "metadata.json"), &metadata); err != nil {
		t.Fatal(err)
	}
	r := release{
		version:   metadata.Version,
		manifest:  read(t, checkout, "terraform-registry-manifest.json"),
		keyID:     fingerprint[len(fingerprint)-16:],
		publicKey: run(t, env, "gpg", "--armor", "--export", fingerprint),
	}
	r.zip = read(t, dist, r.zipName())
	r.sums = read(t, dist, r.fileName("SHA256SUMS"))
	r.signature = read(t, dist, r.fileName("SHA256SUMS.sig"))
	return r
}

// throwawayKey creates a signing key in a keyring of its own, which env selects.
func throwawayKey(t *testing.T) (env []string, fingerprint string) {
	t.Helper()
	home := t.TempDir()
	if err := os.Chmod(home, 0o700); err != nil {
		t.Fatal(err)
	}
	env = []string{"GNUPGHOME=" + home}
	t.Cleanup(func() { run(t, nil, "gpgconf", "--homedir", home, "--kill", "gpg-agent") })

	run(t, env, "gpg", "--batch", "--passphrase=", "--quick-generate-key", "Release test <release@example.com>", "rsa2048", "sign", "never")
	listing := run(t, env, "gpg", "--list-keys", "--with-colons")
	match := regexp.MustCompile(`(?m)^fpr:+([0-9A-F]{40}):`).FindStringSubmatch(listing)
	if match == nil {
		t.Fatalf("no fingerprint in:\n%s", listing)
	}
	return env, match[1]
}

// tool returns the path that `make release-test` passes for a program, or skips the test.
func tool(t *testing.T, name string) string {
	t.Helper()
	path := os.Getenv("RELEASE_TEST_" + name)
	if path == "" {
		t.Skip("run `make release-test`")
	}
	return path
}

// run runs a program in the checkout and returns its standard output.
func run(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir = checkout
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return content
}
