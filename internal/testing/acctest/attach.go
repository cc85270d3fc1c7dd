package acctest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"google.golang.org/grpc"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/core"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// The CLI starts a provider three or four times for each command, which is much of what a test takes. So an ordinary command is
// attached to providers in the test's own process. Each connection gets a new one, as it would get a new process. The built
// provider runs wherever the process counts: under a provider block, another environment or Interrupt, and in all other commands.

// isIsolated is set once this process has no way to a real account.
var isIsolated bool

// Isolate gives this process dummy credentials for the service at a URL, which may be "", and silences the providers in it.
func Isolate(endpointURL string) error {
	var errs []error
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	silent := []string{"TF_LOG_SDK=OFF", "TF_LOG_SDK_PROTO=OFF", "TF_LOG_SDK_HELPER_SCHEMA=OFF", "TF_LOG_PROVIDER_ATTACHED=OFF"}
	for _, variable := range append(tfcli.Environ(endpointURL), silent...) {
		name, value, _ := strings.Cut(variable, "=")
		errs = append(errs, os.Setenv(name, value))
	}
	log.SetOutput(io.Discard) // the plugin SDK debugs there
	debug.SetGCPercent(-1)    // the heap of the providers is nearly all garbage
	debug.SetMemoryLimit(400 << 20)
	isIsolated = true
	return errors.Join(errs...)
}

// Main is the TestMain of a package whose tests use an Env.
func Main(m *testing.M) {
	defer Cleanup()
	if err := Isolate(""); err != nil {
		panic(err)
	}
	m.Run()
}

func (e *Env) mayAttach(args []string) bool {
	isOrdinary := slices.Contains([]string{"apply", "plan", "destroy"}, args[0])
	files, _ := filepath.Glob(filepath.Join(e.Dir, "*.tf")) // the pattern is valid
	return isIsolated && isOrdinary && !e.needsProcess && !slices.ContainsFunc(files, func(file string) bool {
		return strings.Contains(e.Read(filepath.Base(file)), `provider "sagemaker"`)
	})
}

// attach serves providers for one command. It returns the variable that leads the CLI to them.
func (e *Env) attach(args []string) (variable string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	e.Must(err)
	options, disconnect := e.providerOptions(args)
	schema := e.schemaInUse()
	var serving sync.WaitGroup
	ended := make(chan struct{})
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { serveOne(conn, withSchema{provider.New(options), schema}, ended) })
		}
	})
	address := map[string]string{"Network": "tcp", "String": listener.Addr().String()}
	place := map[string]any{"Protocol": "grpc", "ProtocolVersion": 5, "Pid": os.Getpid(), "Test": true, "Addr": address}
	places, err := json.Marshal(map[string]any{tfcli.Source(): place})
	e.Must(err)
	return "TF_REATTACH_PROVIDERS=" + string(places), func() {
		listener.Close()
		close(ended)
		serving.Wait()
		disconnect()
	}
}

// providerOptions give a provider in this process what the built one learns from the CLI and its environment.
func (e *Env) providerOptions(args []string) (_ provider.Options, disconnect func()) {
	simulator, err := url.Parse(e.Sim.URL)
	e.Must(err)
	transport := &http.Transport{}
	command := tf.CommandIn(e.Dir, append([]string{"terraform"}, args...))
	return provider.Options{
		Workspace: cmp.Or(e.workspaceID, command.Workspace()), Destroys: command.MayDestroy(),
		HTTPClient: &http.Client{Transport: onlyTo{simulator.Host, transport}},
	}, transport.CloseIdleConnections
}

// withSchema is a provider whose schema has been worked out already.
type withSchema struct {
	*tf.Server
	schema *tfprotov5.GetProviderSchemaResponse
}

func (p withSchema) GetProviderSchema(context.Context, *tfprotov5.GetProviderSchemaRequest) (*tfprotov5.GetProviderSchemaResponse, error) {
	return p.schema, nil
}

// schemaInUse leaves out the types that no file of the folder names. Reading them all would take the CLI longer than the rest.
func (e *Env) schemaInUse() *tfprotov5.GetProviderSchemaResponse {
	var text strings.Builder
	e.Must(fs.WalkDir(os.DirFS(e.Dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if extension := filepath.Ext(path); extension == ".tf" || strings.HasPrefix(extension, ".tfstate") {
			text.WriteString(e.Read(path))
		}
		return err
	}))
	named := typeName.FindAllString(text.String(), -1)
	schema := *core.ProviderSchema()
	schema.ResourceSchemas, schema.DataSourceSchemas = only(schema.ResourceSchemas, named), only(schema.DataSourceSchemas, named)
	schema.ActionSchemas, schema.ListResourceSchemas = only(schema.ActionSchemas, named), nil
	return &schema
}

var typeName = regexp.MustCompile(`\w*sagemaker_\w+`)

func only[T any](all map[string]T, names []string) map[string]T {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(name string, _ T) bool { return !slices.Contains(names, name) })
	return kept
}

func serveOne(conn net.Conn, p tfprotov5.ProviderServer, ended <-chan struct{}) {
	const largestMessage = 256 << 20 // as the plugin library allows
	server := grpc.NewServer(grpc.MaxRecvMsgSize(largestMessage), grpc.MaxSendMsgSize(largestMessage))
	plugin := tf5server.GRPCProviderPlugin{
		Name: provider.Address, GRPCProvider: func() tfprotov5.ProviderServer { return p },
		Opts: []tf5server.ServeOpt{tf5server.WithLogEnvVarName("ATTACHED")},
	}
	_ = plugin.GRPCServer(nil, server) // it only registers the service
	_ = server.Serve(&oneConnection{conn, ended})
	server.Stop()
}

// oneConnection is a listener that has accepted its only one already.
type oneConnection struct {
	conn  net.Conn
	ended <-chan struct{}
}

func (l *oneConnection) Accept() (conn net.Conn, _ error) {
	if conn, l.conn = l.conn, nil; conn != nil {
		return conn, nil
	}
	<-l.ended
	return nil, net.ErrClosed
}

func (*oneConnection) Close() error   { return nil }
func (*oneConnection) Addr() net.Addr { return &net.TCPAddr{} }

// onlyTo sends every request to one host.
type onlyTo struct {
	host string
	next http.RoundTripper
}

func (o onlyTo) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host = "http", o.host
	return o.next.RoundTrip(req)
}
