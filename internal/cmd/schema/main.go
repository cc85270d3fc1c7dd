// Command schema prints the provider's schema for tfplugindocs, without the
// aws_sagemaker_* aliases, which get no pages of their own.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	schemas, err := readSchemas(ctx)
	if err != nil {
		return err
	}
	resources, dataSources := provider.Declarations()
	for address, schema := range schemas.Schemas {
		if !strings.HasSuffix(address, "/"+tfcli.Source()) {
			continue
		}
		dropAliases(schema.ResourceSchemas)
		dropAliases(schema.ResourceIdentitySchemas)
		dropAliases(schema.DataSourceSchemas)
		dropAliases(schema.ListResourceSchemas)
		describeOutputs(schema.ResourceSchemas, resources)
		describeOutputs(schema.DataSourceSchemas, dataSources)
		// tfplugindocs finds a provider outside the hashicorp namespace only by its bare name.
		schemas.Schemas = map[string]*tfjson.ProviderSchema{"sagemaker": schema}
		return json.NewEncoder(os.Stdout).Encode(schemas)
	}
	return fmt.Errorf("the CLI printed no schema for %s", tfcli.Source())
}

func dropAliases[T any](types map[string]T) {
	maps.DeleteFunc(types, func(name string, _ T) bool { return strings.HasPrefix(name, "aws_") })
}

// describeOutputs turns each read-only block, which the CLI prints as a bare
// object type, into nested attributes with descriptions.
func describeOutputs(schemas map[string]*tfjson.Schema, declared map[string]shape.Fields) {
	for name, fields := range declared {
		for _, f := range fields {
			if attribute := schemas[name].Block.Attributes[f.Name()]; attribute != nil {
				nest(attribute, f)
			}
		}
	}
}

func nest(attribute *tfjson.SchemaAttribute, f shape.Field) {
	if !f.IsBlock() {
		return
	}
	nested := &tfjson.SchemaNestedAttributeType{NestingMode: tfjson.SchemaNestingModeList, Attributes: map[string]*tfjson.SchemaAttribute{}}
	for _, child := range f.Children() {
		inner := &tfjson.SchemaAttribute{AttributeType: attribute.AttributeType.ElementType().AttributeType(child.Name()), Computed: true,
			Description: child.Doc()}
		nest(inner, child)
		nested.Attributes[child.Name()] = inner
	}
	*attribute = tfjson.SchemaAttribute{AttributeNestedType: nested, Computed: true, Description: attribute.Description}
}

func readSchemas(ctx context.Context) (*tfjson.ProviderSchemas, error) {
	dir, err := os.MkdirTemp("", "schema")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	cli, err := tfcli.Find(ctx)
	if err != nil {
		return nil, err
	}
	binary, err := tfcli.BuildProvider(ctx, dir)
	if err != nil {
		return nil, err
	}
	w, err := tfcli.New(tfcli.Options{CLI: cli, Dir: dir, ProviderBinary: binary})
	if err != nil {
		return nil, err
	}
	if err := w.Write("main.tf", tfcli.RequiredProviders()); err != nil {
		return nil, err
	}
	if _, err := w.Succeed(ctx, "init"); err != nil {
		return nil, err
	}
	out, err := w.Succeed(ctx, "providers", "schema", "-json")
	if err != nil {
		return nil, err
	}
	var schemas tfjson.ProviderSchemas
	return &schemas, json.Unmarshal([]byte(out), &schemas)
}
