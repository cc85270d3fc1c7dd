package soak

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
)

const (
	region = "us-east-1"
	// nowhere is never dialled: every request goes to the simulator in memory.
	nowhere = "http://127.0.0.1:1"
)

type schema struct {
	block *tfprotov5.SchemaBlock
	typ   cty.Type
}

func (s schema) decode(written attrs) cty.Value { return decodeBlock(s.block, s.typ, written) }
func (s schema) null() cty.Value                { return cty.NullVal(s.typ) }

// schemas holds those of the resource types and actions, and the provider's own under "".
var schemas = sync.OnceValue(func() map[string]schema {
	resp := must(provider.New(provider.Options{}).GetProviderSchema(context.Background(), &tfprotov5.GetProviderSchemaRequest{}))
	all := map[string]schema{"": {resp.Provider.Block, ctyType(resp.Provider.ValueType())}}
	all[outsideKind] = outsideSchema()
	for name, s := range resp.ResourceSchemas {
		all[name] = schema{s.Block, ctyType(s.ValueType())}
	}
	for name, s := range resp.ActionSchemas {
		all[name] = schema{s.Schema.Block, ctyType(s.Schema.ValueType())}
	}
	return all
})

// plugin is one process of the provider.
type plugin struct {
	server tfprotov5.ProviderServer
	log    func(format string, args ...any)
	// warn, if set, gets the text of each warning.
	warn func(string)
}

// startPlugin takes the name of a workspace, which is its access key too.
func startPlugin(ctx context.Context, workspace string, transport http.RoundTripper, attempts int, log func(string, ...any)) plugin {
	p := plugin{server: provider.New(provider.Options{Workspace: workspace, HTTPClient: &http.Client{Transport: transport}}), log: log}
	urls := attrs{}
	for _, service := range []string{"sagemaker", "sagemakerruntime", "appautoscaling", "logs", "cloudwatch", "sts", "s3"} {
		urls[service] = cty.StringVal(nowhere)
	}
	config := schemas()[""].decode(attrs{
		"region": cty.StringVal(region), "access_key": cty.StringVal(workspace), "secret_key": cty.StringVal("dummy"),
		"skip_credentials_validation": cty.True, "max_retries": cty.NumberIntVal(int64(attempts)), "endpoints": blocks(urls),
	})
	resp := must(p.server.ConfigureProvider(ctx, &tfprotov5.ConfigureProviderRequest{Config: pack(config)}))
	check(p.failure(resp.Diagnostics))
	return p
}

// stop ends the goroutine that the plugin SDK keeps for each configured provider.
func (p plugin) stop() {
	must(p.server.StopProvider(context.Background(), &tfprotov5.StopProviderRequest{}))
}

func (p plugin) failure(diags []*tfprotov5.Diagnostic) error {
	var errs []error
	for _, d := range diags {
		p.log("    %s: %s: %.200s", d.Severity, d.Summary, strings.ReplaceAll(d.Detail, "\n", " "))
		if strings.Contains(d.Detail, "goroutine ") {
			violated("the provider crashed", "%s", d.Detail)
		}
		if d.Severity == tfprotov5.DiagnosticSeverityError {
			errs = append(errs, errors.New(d.Summary+": "+d.Detail))
		} else if p.warn != nil {
			p.warn(d.Summary + ": " + d.Detail)
		}
	}
	return errors.Join(errs...)
}

// refresh returns nil if the object is gone.
func (p plugin) refresh(ctx context.Context, kind string, o *object) (*object, error) {
	if o == nil {
		return nil, nil
	}
	resp := must(p.server.ReadResource(ctx, &tfprotov5.ReadResourceRequest{TypeName: kind, CurrentState: pack(o.value), Private: o.private}))
	if err := p.failure(resp.Diagnostics); err != nil {
		return o, err
	}
	if v := unpack(resp.NewState, o.value.Type()); !v.IsNull() {
		return &object{value: v, private: resp.Private, tainted: o.tainted}, nil
	}
	return nil, nil
}

// plan decides what to do about one resource. A tainted object is planned as if
// it were absent, and so without its private state. A replacement is planned a
// second time as a creation, and it is that plan's private state that the
// destruction of the old object gets.
func (p plugin) plan(ctx context.Context, kind string, o *object, config cty.Value) (change, error) {
	s := schemas()[kind]
	ask := func(prior cty.Value, private []byte) (*tfprotov5.PlanResourceChangeResponse, error) {
		resp := must(p.server.PlanResourceChange(ctx, &tfprotov5.PlanResourceChangeRequest{
			TypeName: kind, PriorState: pack(prior), PriorPrivate: private, Config: pack(config),
			ProposedNewState: pack(proposeNew(s.block, prior, config)),
		}))
		return resp, p.failure(resp.Diagnostics)
	}
	c, private := change{action: create}, []byte(nil)
	if o != nil {
		c.action = replace
	}
	if o != nil && !o.tainted {
		resp, err := ask(o.value, o.private)
		if err != nil {
			return c, err
		}
		switch after := unpack(resp.PlannedState, s.typ); {
		case after.RawEquals(o.value):
			return change{action: keep, after: after}, nil
		case !forcesReplacement(resp.RequiresReplace, o.value, after):
			return change{action: update, after: after, private: resp.PlannedPrivate}, nil
		}
		private = resp.PlannedPrivate
	}
	resp, err := ask(s.null(), private)
	c.after, c.private = unpack(resp.PlannedState, s.typ), resp.PlannedPrivate
	return c, err
}

// apply returns the object to save, which may be there despite an error.
func (p plugin) apply(ctx context.Context, kind string, o *object, config cty.Value, c change) (*object, error) {
	s := schemas()[kind]
	prior := s.null()
	if o != nil {
		prior = o.value
	}
	resp := must(p.server.ApplyResourceChange(ctx, &tfprotov5.ApplyResourceChangeRequest{
		TypeName: kind, PriorState: pack(prior), Config: pack(config), PlannedState: pack(c.after), PlannedPrivate: c.private,
	}))
	v, err := unpack(resp.NewState, s.typ), p.failure(resp.Diagnostics)
	switch {
	case v.IsNull() && err != nil:
		return o, err
	case v.IsNull():
		return nil, nil
	case !v.IsWhollyKnown():
		violated("a value is unknown after apply", "%#v", v)
	case err == nil:
		if broken := keepsKnown(kind, c.promised(), v); broken != nil {
			violated("the result differs from the plan", "%v", broken)
		}
	}
	return &object{value: v, private: resp.Private, tainted: err != nil && (o == nil || o.tainted)}, err
}

func (p plugin) importObject(ctx context.Context, kind, id string) (*object, error) {
	resp := must(p.server.ImportResourceState(ctx, &tfprotov5.ImportResourceStateRequest{TypeName: kind, ID: id}))
	if err := p.failure(resp.Diagnostics); err != nil {
		return nil, err
	}
	found := resp.ImportedResources[0]
	return p.refresh(ctx, kind, &object{value: unpack(found.State, schemas()[kind].typ), private: found.Private})
}

func (p plugin) invoke(ctx context.Context, action string, config attrs) (err error) {
	request := &tfprotov5.InvokeActionRequest{ActionType: action, Config: pack(schemas()[action].decode(config))}
	for event := range must(p.server.(tfprotov5.ActionServer).InvokeAction(ctx, request)).Events {
		if end, ok := event.Type.(tfprotov5.CompletedInvokeActionEventType); ok {
			err = p.failure(end.Diagnostics)
		}
	}
	return err
}
