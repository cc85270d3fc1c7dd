package acctest

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// A scene is a working directory and an account at one moment, kept in a folder: the
// configuration, the state, and the writes that led there. The writes hold the tags.

const (
	configFile = "main.tf"
	stateFile  = "terraform.tfstate"
	writesFile = "writes.json"
)

// write is a request that changed something.
type write struct {
	Service   string          `json:"service"`
	Operation string          `json:"operation"`
	Body      json.RawMessage `json:"body"`
	// Made is what AWS chose for a new object: a creation time or an ARN. Where a replay chooses another, it is replaced in state.
	Made string `json:"made,omitempty"`
	// At is when the write, and the transition that it began, were over. With it, a replay keeps the creation time in Made,
	// which also lies in hashes and packed tags. The scenes of 0.1.0 have none.
	At time.Time `json:"at,omitzero"`
}

// NewScene is New for recording or restoring a scene. Marks name the workspace, so it is the same in any folder and on any machine.
func NewScene(t *testing.T) *Env {
	t.Helper()
	const slug = "example/scene"
	e := New(t, Options{})
	e.Workspace, e.workspaceID = e.With("TFC_WORKSPACE_SLUG="+slug), object.Hash(slug)
	return e
}

// RecordScene notes every write from now on. Calling save stores the scene in a folder.
func (e *Env) RecordScene() (save func(dir string)) {
	var (
		mu     sync.Mutex
		writes []write
	)
	// An interceptor that returns a fault would hide the call from later ones, so
	// what a write has made is looked up when the next call arrives.
	seen := 0
	catchUp := func() {
		mu.Lock()
		defer mu.Unlock()
		for calls := e.Sim.Calls(); seen < len(calls) && calls[seen].Status != 0; seen++ {
			if c := calls[seen]; c.IsWrite() && c.Status == http.StatusOK {
				body, err := c.JSON()
				if err != nil {
					e.T.Errorf("recording %s: %v", c.Operation, err)
				}
				w := write{Service: c.Service, Operation: c.Operation, Body: body}
				w.Made, w.At = e.madeBy(w), e.AWS.Now().UTC()
				writes = append(writes, w)
			}
		}
	}
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if c.UserAgent != "" { // not the lookups themselves
			catchUp()
		}
		return nil
	})
	return func(dir string) {
		e.T.Helper()
		catchUp()
		text, err := json.MarshalIndent(writes, "", "  ")
		e.Must(err)
		e.Must(os.MkdirAll(dir, 0o755))
		for name, content := range map[string]string{
			writesFile: string(text) + "\n", configFile: e.Read(configFile), stateFile: e.Read(stateFile),
		} {
			e.Must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		}
	}
}

// RestoreScene gives an empty Env a saved scene, and returns its configuration.
func (e *Env) RestoreScene(dir string) (hcl string) {
	e.T.Helper()
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		e.Must(err)
		return string(content)
	}
	var writes []write
	e.Must(json.Unmarshal([]byte(read(writesFile)), &writes))

	var renewed []string
	for _, w := range writes {
		e.replayOnTime(w, strings.NewReplacer(renewed...).Replace(string(w.Body)))
		if w.Made != "" {
			renewed = append(renewed, w.Made, e.madeBy(w))
		}
	}
	e.File(stateFile, e.renew(read(stateFile), strings.NewReplacer(renewed...)))
	e.Sim.ResetCalls()
	return read(configFile)
}

// replayOnTime replays a write at the time that it was made, if that is known.
func (e *Env) replayOnTime(w write, body string) {
	e.T.Helper()
	if w.At.IsZero() {
		e.Replay(w.Service, w.Operation, body)
		return
	}
	began := w.At
	if created, err := time.Parse(time.RFC3339Nano, w.Made); err == nil {
		began = created
	}
	e.AWS.StopClock(began)
	e.Replay(w.Service, w.Operation, body)
	resume := e.AWS.StopClock(w.At)
	e.AWS.Now() // This ends the transition.
	resume()
}

var privateState = regexp.MustCompile(`"private": "([^"]+)"`)

// renew replaces text in a state file, its private parts included.
func (e *Env) renew(state string, replacer *strings.Replacer) string {
	return privateState.ReplaceAllStringFunc(replacer.Replace(state), func(entry string) string {
		private, err := base64.StdEncoding.DecodeString(privateState.FindStringSubmatch(entry)[1])
		e.Must(err)
		return `"private": "` + base64.StdEncoding.EncodeToString([]byte(replacer.Replace(string(private)))) + `"`
	})
}

// Replay makes a call of SageMaker, Application Auto Scaling or CloudWatch, which must succeed, and returns the reply.
func (e *Env) Replay(service, operation, body string) []byte {
	e.T.Helper()
	prefix := map[string]string{
		"sagemaker": "SageMaker.", "application-autoscaling": "AnyScaleFrontendService.", "cloudwatch": "GraniteServiceVersion20100801.",
	}[service]
	request := httptest.NewRequestWithContext(e.T.Context(), http.MethodPost, "/", strings.NewReader(body))
	request.Header.Set("X-Amz-Target", prefix+operation)
	reply := httptest.NewRecorder()
	e.Sim.ServeHTTP(reply, request)
	if reply.Code != http.StatusOK {
		e.T.Errorf("replaying %s: %s", operation, reply.Body)
	}
	return reply.Body.Bytes()
}

func (e *Env) madeBy(w write) string {
	if w.Operation == "RegisterScalableTarget" {
		var in struct{ ResourceID string }
		e.Must(json.Unmarshal(w.Body, &in))
		target, _ := e.AWS.ScalableTarget(in.ResourceID)
		return target.ARN
	}
	kind, creates := strings.CutPrefix(w.Operation, "Create")
	if !creates {
		return ""
	}
	// Describe finds the name among the members of the create call.
	var out struct{ CreationTime float64 }
	e.Must(json.Unmarshal(e.Replay(w.Service, "Describe"+kind, string(w.Body)), &out))
	return time.UnixMilli(int64(out.CreationTime*1000 + 0.5)).UTC().Format(time.RFC3339Nano)
}
