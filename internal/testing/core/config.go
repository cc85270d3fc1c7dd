package core

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// This file reads the part of Terraform's language that most tests keep to: this provider's resources, with references,
// depends_on and create_before_destroy.

// ErrNeedsCLI says that a command, its configuration or its state has more than is modelled here. Nothing has been done.
var ErrNeedsCLI = errors.New("it needs the CLI")

func needsCLI(why any) error { return fmt.Errorf("%w: %v", ErrNeedsCLI, why) }

type configFile struct {
	Terraform []struct {
		Rest hcl.Body `hcl:",remain"`
	} `hcl:"terraform,block"`
	Resources []*block `hcl:"resource,block"`
}

// block is a resource as it is written.
type block struct {
	Kind      string         `hcl:"type,label"`
	Name      string         `hcl:"name,label"`
	Provider  *hcl.Attribute `hcl:"provider,optional"`
	DependsOn *hcl.Attribute `hcl:"depends_on,optional"`
	Lifecycle *struct {
		CreateFirst bool `hcl:"create_before_destroy"`
	} `hcl:"lifecycle,block"`
	Arguments hcl.Body `hcl:",remain"`
}

var functions = map[string]function.Function{
	"format": stdlib.FormatFunc, "jsonencode": stdlib.JSONEncodeFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc,
}

// readConfig returns the resources of a folder, by address.
func readConfig(dir string) (map[string]*block, error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.tf")) // the pattern is valid
	blocks := map[string]*block{}
	for _, path := range paths {
		var content configFile
		file, diags := hclparse.NewParser().ParseHCLFile(path)
		if !diags.HasErrors() {
			diags = gohcl.DecodeBody(file.Body, nil, &content)
		}
		if diags.HasErrors() {
			return nil, needsCLI(diags)
		}
		for _, b := range content.Resources {
			address := b.Kind + "." + b.Name
			if ProviderSchema().ResourceSchemas[b.Kind] == nil || blocks[address] != nil {
				return nil, needsCLI(address)
			}
			blocks[address] = b
		}
	}
	return blocks, nil
}

// references returns the addresses that a resource depends on.
func (b *block) references() (addresses []string) {
	traversals := hcldec.Variables(b.Arguments, specs()[b.Kind])
	if b.DependsOn != nil {
		traversals = append(traversals, b.DependsOn.Expr.Variables()...)
	}
	for _, t := range traversals {
		address := t.RootName()
		if step, ok := t[min(1, len(t)-1)].(hcl.TraverseAttr); ok {
			address += "." + step.Name
		}
		addresses = append(addresses, address)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// evaluate returns a resource's configuration, given the values of those that it refers to.
func (b *block) evaluate(values map[*block]cty.Value) (cty.Value, hcl.Diagnostics) {
	byKind := map[string]map[string]cty.Value{}
	for other, value := range values {
		if byKind[other.Kind] == nil {
			byKind[other.Kind] = map[string]cty.Value{}
		}
		byKind[other.Kind][other.Name] = value
	}
	scope := &hcl.EvalContext{Functions: functions, Variables: map[string]cty.Value{}}
	for kind, byName := range byKind {
		scope.Variables[kind] = cty.ObjectVal(byName)
	}
	return hcldec.Decode(b.Arguments, specs()[b.Kind], scope)
}

var specs = sync.OnceValue(func() map[string]hcldec.Spec {
	all := map[string]hcldec.Spec{}
	for kind, s := range ProviderSchema().ResourceSchemas {
		all[kind] = specOf(s.Block)
	}
	return all
})

func specOf(block *tfprotov5.SchemaBlock) hcldec.Spec {
	spec := hcldec.ObjectSpec{}
	for _, a := range block.Attributes {
		spec[a.Name] = &hcldec.AttrSpec{Name: a.Name, Type: ctyType(a.Type), Required: a.Required}
	}
	for _, b := range block.BlockTypes {
		switch name, nested, least, most := b.TypeName, specOf(b.Block), int(b.MinItems), int(b.MaxItems); b.Nesting {
		case tfprotov5.SchemaNestedBlockNestingModeList:
			spec[name] = &hcldec.BlockListSpec{TypeName: name, Nested: nested, MinItems: least, MaxItems: most}
		case tfprotov5.SchemaNestedBlockNestingModeSet:
			spec[name] = &hcldec.BlockSetSpec{TypeName: name, Nested: nested, MinItems: least, MaxItems: most}
		default:
			spec[name] = &hcldec.BlockSpec{TypeName: name, Nested: nested}
		}
	}
	return spec
}
