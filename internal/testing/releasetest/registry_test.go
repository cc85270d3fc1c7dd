package releasetest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// serveRegistry serves a release over the provider registry protocol. As a
// real registry does, it takes the checksum and protocols from the release's files.
func serveRegistry(t *testing.T, r release) *httptest.Server {
	t.Helper()
	var manifest struct {
		Metadata struct {
			Protocols []string `json:"protocol_versions"`
		}
	}
	if err := json.Unmarshal(r.manifest, &manifest); err != nil {
		t.Fatal(err)
	}

	mux := http.NewServeMux()
	serve := func(path string, body []byte) string {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
		return path
	}
	type object = map[string]any
	serveJSON := func(path string, value object) {
		body, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		serve("/v1/providers/"+tfcli.Source()+path, body)
	}

	serveJSON("/versions", object{"versions": []object{{
		"version":   r.version,
		"protocols": manifest.Metadata.Protocols,
		"platforms": []object{{"os": runtime.GOOS, "arch": runtime.GOARCH}},
	}}})
	serveJSON("/"+r.version+"/download/"+runtime.GOOS+"/"+runtime.GOARCH, object{
		"protocols":             manifest.Metadata.Protocols,
		"os":                    runtime.GOOS,
		"arch":                  runtime.GOARCH,
		"filename":              r.zipName(),
		"shasum":                r.listedSum(r.zipName()),
		"download_url":          serve("/files/"+r.zipName(), r.zip),
		"shasums_url":           serve("/files/SHA256SUMS", r.sums),
		"shasums_signature_url": serve("/files/SHA256SUMS.sig", r.signature),
		"signing_keys":          object{"gpg_public_keys": []object{{"key_id": r.keyID, "ascii_armor": r.publicKey}}},
	})
	return serveTLS(t, mux)
}

func serveTLS(t *testing.T, handler http.Handler) *httptest.Server {
	t.Helper()
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return server
}

// listedSum returns the checksum that SHA256SUMS has for a file, or "".
func (r release) listedSum(name string) string {
	for line := range strings.Lines(string(r.sums)) {
		if sum, found := strings.CutSuffix(strings.TrimSpace(line), "  "+name); found {
			return sum
		}
	}
	return ""
}

func checksum(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// userFolder returns a folder outside the checkout in which the CLI installs
// providers in its default way, with registry standing in for the public ones.
func userFolder(t *testing.T, cli, home string, registry *httptest.Server, endpointURL string) *tfcli.Workspace {
	t.Helper()
	dir := t.TempDir()
	w, err := tfcli.New(tfcli.Options{CLI: cli, Dir: dir, EndpointURL: endpointURL, Env: []string{
		"HOME=" + home,
		"XDG_DATA_HOME=" + home,
		"TF_CLI_CONFIG_FILE=" + filepath.Join(dir, "user.tfrc"),
		"SSL_CERT_FILE=" + filepath.Join(dir, "registry.pem"),
	}})
	if err != nil {
		t.Fatal(err)
	}
	var config strings.Builder
	for _, host := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		fmt.Fprintf(&config, "host %q {\n  services = {\n    \"providers.v1\" = %q\n  }\n}\n", host, registry.URL+"/v1/providers/")
	}
	write(t, w, "user.tfrc", config.String())
	write(t, w, "registry.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw})))
	return w
}

func write(t *testing.T, w *tfcli.Workspace, name, content string) {
	t.Helper()
	if err := w.Write(name, content); err != nil {
		t.Fatal(err)
	}
}
