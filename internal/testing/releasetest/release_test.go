package releasetest

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

var clis = []string{"TERRAFORM", "TOFU"}

func TestRelease(t *testing.T) {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		t.Skip("here the CLIs cannot be made to trust a test registry through SSL_CERT_FILE")
	}
	genuine := buildRelease(t)
	t.Run("files", func(t *testing.T) { checkFiles(t, genuine) })

	alteredZip := genuine
	alteredZip.zip = withExtraFile(t, genuine.zip)
	alteredSums := alteredZip
	alteredSums.sums = bytes.Replace(genuine.sums, []byte(checksum(genuine.zip)), []byte(checksum(alteredZip.zip)), 1)

	for _, name := range clis {
		cli := tool(t, name)
		t.Run(name+" installs and applies", func(t *testing.T) {
			t.Parallel()
			endpointURL, versionSent := startSimulator(t, genuine.version)
			w := userFolder(t, cli, t.TempDir(), serveRegistry(t, genuine), endpointURL)
			writeExample(t, w, genuine.version)

			if out := succeed(t, w, "init"); !strings.Contains(out, "signed, key ID "+genuine.keyID) {
				t.Errorf("init did not verify the signature of key %s:\n%s", genuine.keyID, out)
			}
			succeed(t, w, "apply", "-auto-approve")
			succeed(t, w, "plan", "-detailed-exitcode")
			if !versionSent.Load() {
				t.Errorf("no request had version %s in its user agent", genuine.version)
			}
		})

		for _, c := range []struct {
			name    string
			release release
			reason  string
		}{
			{"an altered zip", alteredZip, "incorrect checksum"},
			{"altered checksums", alteredSums, "signature"},
		} {
			t.Run(name+" refuses "+c.name, func(t *testing.T) {
				t.Parallel()
				w := userFolder(t, cli, t.TempDir(), serveRegistry(t, c.release), "")
				writeExample(t, w, genuine.version)
				got, err := w.Run(t.Context(), "init")
				if err != nil || got.ExitCode == 0 || !strings.Contains(strings.Join(strings.Fields(got.Output), " "), c.reason) {
					t.Errorf("init exited with %d (%v), want a refusal that says %q:\n%s", got.ExitCode, err, c.reason, got.Output)
				}
			})
		}
	}
}

func TestMakeInstall(t *testing.T) {
	tool(t, "TERRAFORM")
	home := t.TempDir()
	pluginDir := "PLUGIN_DIR=" + filepath.Join(home, ".terraform.d", "plugins")
	emptyRegistry := serveTLS(t, http.NotFoundHandler())
	folder := func(name string) *tfcli.Workspace {
		w := userFolder(t, tool(t, name), home, emptyRegistry, "")
		writeExample(t, w, ">= 0")
		return w
	}

	run(t, nil, "make", "install", pluginDir)
	for _, name := range clis {
		w := folder(name)
		succeed(t, w, "init")
		succeed(t, w, "validate")
	}

	run(t, nil, "make", "uninstall", pluginDir)
	for _, name := range clis {
		if got, err := folder(name).Run(t.Context(), "init"); err != nil || got.ExitCode == 0 {
			t.Errorf("%s: init after uninstall exited with %d (%v):\n%s", name, got.ExitCode, err, got.Output)
		}
	}
}

func checkFiles(t *testing.T, r release) {
	if got, want := r.listedSum(r.fileName("manifest.json")), checksum(r.manifest); got != want {
		t.Errorf("SHA256SUMS has %q for the manifest, want %s", got, want)
	}
	if bytes.HasPrefix(r.signature, []byte("-----BEGIN")) {
		t.Error("the signature is armoured; registries take a binary one")
	}
	binary, err := fs.ReadFile(openZip(t, r.zip), "terraform-provider-sagemaker_v"+r.version)
	if err != nil {
		t.Fatal(err)
	}
	info, err := buildinfo.Read(bytes.NewReader(binary))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []debug.BuildSetting{{Key: "CGO_ENABLED", Value: "0"}, {Key: "-trimpath", Value: "true"}} {
		if !slices.Contains(info.Settings, want) {
			t.Errorf("the binary was not built with %s=%s", want.Key, want.Value)
		}
	}
}

func openZip(t *testing.T, content []byte) *zip.Reader {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// withExtraFile returns a zip that still unpacks to a working provider, so
// that only verification can refuse it.
func withExtraFile(t *testing.T, original []byte) []byte {
	t.Helper()
	var altered bytes.Buffer
	w := zip.NewWriter(&altered)
	for _, file := range openZip(t, original).File {
		if err := w.Copy(file); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := w.Create("extra"); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return altered.Bytes()
}

// startSimulator returns the URL of a simulator, and a flag that tells whether
// a request to it named the provider's version.
func startSimulator(t *testing.T, version string) (endpointURL string, versionSent *atomic.Bool) {
	t.Helper()
	sim, err := simulator.Start("127.0.0.1:0", simulator.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sim.Close)
	target, err := url.Parse(sim.URL)
	if err != nil {
		t.Fatal(err)
	}

	versionSent = new(atomic.Bool)
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		if strings.Contains(r.In.UserAgent(), "terraform-provider-sagemaker/"+version) {
			versionSent.Store(true)
		}
		r.SetURL(target)
	}})
	t.Cleanup(front.Close)
	return front.URL, versionSent
}

// writeExample copies an example and pins the provider's version: init picks a
// snapshot, which is a pre-release, only if asked for exactly that.
func writeExample(t *testing.T, w *tfcli.Workspace, version string) {
	t.Helper()
	example := "examples/resources/sagemaker_deployment/resource.tf"
	if found, _ := filepath.Glob(filepath.Join(checkout, example)); found == nil {
		example = "examples/demo/main.tf"
	}
	config := string(read(t, checkout, example))
	if !strings.Contains(config, "required_providers") {
		config = tfcli.RequiredProviders() + config
	}
	source := regexp.MustCompile(`source\s*=\s*"` + tfcli.Source() + `"`)
	write(t, w, "main.tf", source.ReplaceAllString(config, fmt.Sprintf("$0\nversion = %q", version)))
}

func succeed(t *testing.T, w *tfcli.Workspace, args ...string) string {
	t.Helper()
	out, err := w.Succeed(t.Context(), args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}
