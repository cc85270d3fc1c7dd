package tf

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Action defines something that is done on demand, and has no state. Every action also gets region and timeout.
type Action struct {
	Name, Doc string
	Fields    func() shape.Fields
	Timeout   time.Duration
	Rules     func(*shape.Report, shape.Value)
	// Invoke is given the Region, the Fields and the Config. What it tells notice.Progress is shown at once.
	Invoke func(context.Context, *Operation) error
}

func (a *Action) allFields() shape.Fields {
	return append(a.Fields(), regionField("Where it is"),
		DurationField("timeout", "How long it may take. Defaults to `"+spell(a.Timeout)+"`.", time.Second))
}

// ValidateActionConfig checks an action block.
func (s *Server) ValidateActionConfig(
	ctx context.Context, req *tfprotov5.ValidateActionConfigRequest,
) (*tfprotov5.ValidateActionConfigResponse, error) {
	a := s.actions[req.ActionType]
	return &tfprotov5.ValidateActionConfigResponse{Diagnostics: validateBlock(ctx, a.allFields(), a.Rules, req.Config)}, nil
}

// PlanAction checks an action block again, now that more of its values are known.
func (s *Server) PlanAction(ctx context.Context, req *tfprotov5.PlanActionRequest) (*tfprotov5.PlanActionResponse, error) {
	a := s.actions[req.ActionType]
	return &tfprotov5.PlanActionResponse{Diagnostics: validateBlock(ctx, a.allFields(), a.Rules, req.Config)}, nil
}

// InvokeAction runs an action. It goes on to a safe end even if Terraform has stopped listening.
func (s *Server) InvokeAction(ctx context.Context, req *tfprotov5.InvokeActionRequest) (*tfprotov5.InvokeActionServerStream, error) {
	events := func(yield func(tfprotov5.InvokeActionEvent) bool) {
		listening := true
		send := func(event tfprotov5.InvokeActionEventType) {
			listening = listening && yield(tfprotov5.InvokeActionEvent{Type: event})
		}
		ctx := notice.Follow(s.StopContext(ctx), func(message string) { send(tfprotov5.ProgressInvokeActionEventType{Message: message}) })
		send(tfprotov5.CompletedInvokeActionEventType{Diagnostics: s.invoke(ctx, req)})
	}
	return &tfprotov5.InvokeActionServerStream{Events: events}, nil
}

func (s *Server) invoke(ctx context.Context, req *tfprotov5.InvokeActionRequest) []*tfprotov5.Diagnostic {
	a, provider := s.actions[req.ActionType], s.configured()
	if diags := validateBlock(ctx, a.allFields(), a.Rules, req.Config); failed(diags) {
		return diags
	}
	return protocolDiagnostics(Guard(ctx, req.ActionType+" failed", func(ctx context.Context) (err error) {
		op := &Operation{Fields: a.allFields(), Tags: provider.Tags}
		if op.Config, err = decode(op.Fields, req.Config); err != nil {
			return err
		}
		if op.Region, err = provider.online(op.Config.Get("region").Str()); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, Duration(op.Config.Get("timeout"), a.Timeout))
		defer cancel()
		return a.Invoke(ctx, op)
	}))
}
