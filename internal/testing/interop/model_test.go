package interop_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

const realModelExample = "../../../examples/guides/real-model"

var uvicornListening = regexp.MustCompile(`running on (http://127\.0\.0\.1:\d+)`)

func python(e *acctest.Env, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(e.T.Context(), needs(e.T, "INTEROP_MLFLOW_PYTHON"), args...)
	cmd.Dir, cmd.Env = e.Dir, append(tfcli.Environ(""), "MLFLOW_DISABLE_TELEMETRY=true", "DO_NOT_TRACK=true")
	return cmd
}

// serveModel runs the server that `mlflow models serve` starts, on a free loopback port until the test ends, and returns its URL.
func serveModel(e *acctest.Env, folder string) string {
	cmd := python(e, "-m", "uvicorn", "--host", "127.0.0.1", "--port", "0", "mlflow.pyfunc.scoring_server.app:app")
	cmd.Env = append(cmd.Env, "__pyfunc_model_path__="+filepath.Join(e.Dir, folder))
	log, err := cmd.StderrPipe()
	e.Must(err)
	e.Must(cmd.Start())
	e.T.Cleanup(func() { _ = cmd.Wait() }) // It has been killed, which Wait calls an error.
	for lines := bufio.NewScanner(log); lines.Scan(); e.T.Log(lines.Text()) {
		if m := uvicornListening.FindStringSubmatch(lines.Text()); m != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }() // A full pipe would stop the server.
			return m[1]
		}
	}
	e.T.Fatal("the model server ended before it listened")
	return ""
}

func TestRealModelThatIsWrongAnswersNoCustomer(t *testing.T) {
	needs(t, "INTEROP_MLFLOW_PYTHON")
	e := acctest.New(t, acctest.Options{})
	e.Must(os.CopyFS(e.Dir, os.DirFS(realModelExample)))
	if out, err := python(e, "train.py").CombinedOutput(); err != nil {
		t.Fatalf("training: %v\n%s", err, out)
	}
	for _, model := range []string{"first", "retuned", "mistaken", "careless"} {
		e.Must(e.Sim.Forward("s3://example-models/iris/"+model+".tar.gz", serveModel(e, model)))
	}
	hcl := e.Read("main.tf")
	e.Apply(hcl)
	e.ApplyOnly(hcl, "-var=model=retuned").IsQuiet()
	e.ApplyFails(hcl, "-var=model=mistaken").Says("answered no customer", `At $["predictions"][0][0], the live model has 0.9`)
	e.ApplyFails(hcl, "-var=model=careless").Says("Replay failed", "answered no customer", "150 compared; 3 differ",
		"golden.jsonl, line 16")
	e.ApplyFails(strings.Replace(hcl, "inputs", "instance", 1), "-var=model=mistaken").Says("the container answered with status 400")

	var served []string
	for model := range e.AWS.Shares("iris") {
		served = append(served, filepath.Base(model))
	}
	acctest.Equal(t, "models that had traffic", slices.Sorted(slices.Values(served)), []string{"first.tar.gz", "retuned.tar.gz"})
	e.Destroy()
}
