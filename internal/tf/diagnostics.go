package tf

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// attributeError points an error at a top-level attribute in the configuration.
type attributeError struct {
	attribute string
	error
}

func (e attributeError) Unwrap() error { return e.error }

// AttributeErrorf makes an error that points at a top-level attribute.
func AttributeErrorf(attribute, summary, format string, args ...any) error {
	return attributeError{attribute: attribute, error: apierr.Problemf(summary, format, args...)}
}

// Guard runs part of the provider and turns its warnings, and its error or
// panic, into diagnostics. The summary is for an error that has none of its own.
func Guard(ctx context.Context, summary string, run func(context.Context) error) (diags diag.Diagnostics) {
	ctx, collector := notice.Collect(ctx)
	err := func() (err error) {
		defer func() {
			if v := recover(); v != nil {
				err = apierr.Problemf("Bug in the provider", "Please report this: %v\n\n%s", v, debug.Stack())
			}
		}()
		return run(ctx)
	}()
	for _, w := range collector.Warnings() {
		diags = append(diags, diag.Diagnostic{Severity: diag.Warning, Summary: w.Summary, Detail: Sentence(w.Detail)})
	}
	if err == nil {
		return diags
	}
	failure := diag.Diagnostic{Severity: diag.Error, Summary: summary, Detail: Sentence(apierr.Explain(err))}
	if problem, ok := errors.AsType[*apierr.Problem](err); ok {
		failure.Summary = problem.Summary
	}
	if at, ok := errors.AsType[attributeError](err); ok {
		failure.AttributePath, failure.Detail = cty.GetAttrPath(at.attribute), apierr.Explain(err)
	}
	return append(diags, failure)
}

// Sentence capitalises text that starts with a word, not with an attribute's name.
func Sentence(text string) string {
	if first, _, _ := strings.Cut(text, " "); first == "" || strings.ContainsAny(first, "_.[") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// protocolDiagnostics converts the SDK's diagnostics to those of the protocol.
func protocolDiagnostics(diags diag.Diagnostics) []*tfprotov5.Diagnostic {
	var out []*tfprotov5.Diagnostic
	for _, d := range diags {
		converted := &tfprotov5.Diagnostic{Severity: tfprotov5.DiagnosticSeverityWarning, Summary: d.Summary, Detail: d.Detail}
		if d.Severity == diag.Error {
			converted.Severity = tfprotov5.DiagnosticSeverityError
		}
		if len(d.AttributePath) > 0 {
			converted.Attribute = protocolPath(d.AttributePath)
		}
		out = append(out, converted)
	}
	return out
}

func protocolPath(path cty.Path) *tftypes.AttributePath {
	converted := tftypes.NewAttributePath()
	for _, step := range path {
		switch s := step.(type) {
		case cty.GetAttrStep:
			converted = converted.WithAttributeName(s.Name)
		case cty.IndexStep:
			if key := shape.Wrap(s.Key); s.Key.Type() == cty.String {
				converted = converted.WithElementKeyString(key.Str())
			} else {
				converted = converted.WithElementKeyInt(key.Int())
			}
		}
	}
	return converted
}

func failed(diags []*tfprotov5.Diagnostic) bool {
	for _, d := range diags {
		if d.Severity == tfprotov5.DiagnosticSeverityError {
			return true
		}
	}
	return false
}

func importBlock(typeName, id string) string {
	return fmt.Sprintf("  import {\n    to = %s.example # this resource's address\n    id = %q\n  }", typeName, id)
}
