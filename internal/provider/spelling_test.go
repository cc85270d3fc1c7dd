package provider

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// Of these methods, the first argument or all of them name attributes.
var (
	nameFirst = []string{"Get", "With", "WithEach", "Set", "SetString", "Replace", "KeyedBy"}
	namesOnly = []string{"Changes", "Commit", "Unknown", "Only", "Without"}
)

// shape.Value refuses a name that its type lacks, but only on the paths that a test takes. This reads all the code.
func TestAttributeNamesAreSpeltRight(t *testing.T) {
	known := declaredNames()
	checked := 0
	eachCall(t, func(method string, args []ast.Expr, at token.Position) {
		if slices.Contains(nameFirst, method) {
			args = args[:min(len(args), 1)]
		} else if !slices.Contains(namesOnly, method) {
			return
		}
		for _, arg := range args {
			if literal, ok := arg.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				checked++
				if name, _ := strconv.Unquote(literal.Value); !known[name] {
					t.Errorf("%s: no type has an attribute %s", at, literal.Value)
				}
			}
		}
	})
	if checked < 300 {
		t.Errorf("only %d names were found in the code", checked)
	}
}

func declaredNames() map[string]bool {
	sdk, all := New(Options{}).SDK, map[string]*schema.Schema{}
	attributesOf(sdk.Schema, "provider.", all)
	for name, r := range sdk.ResourcesMap {
		attributesOf(r.SchemaMap(), name+".", all)
	}
	for name, d := range sdk.DataSourcesMap {
		attributesOf(d.SchemaMap(), "data."+name+".", all)
	}
	known := map[string]bool{"id": true, "timeouts": true} // the SDK adds these
	whole, _ := New(Options{}).GetProviderSchema(context.Background(), &tfprotov5.GetProviderSchemaRequest{})
	blocks := slices.Collect(maps.Values(whole.ListResourceSchemas))
	for _, action := range whole.ActionSchemas {
		blocks = append(blocks, action.Schema)
	}
	for _, s := range blocks {
		for _, attribute := range s.Block.Attributes {
			known[attribute.Name] = true
		}
	}
	for path := range all {
		known[path[strings.LastIndex(path, ".")+1:]] = true
	}
	return known
}

// eachCall visits the method calls of the packages that read Terraform's values.
func eachCall(t *testing.T, visit func(method string, args []ast.Expr, at token.Position)) {
	files := token.NewFileSet()
	for _, root := range []string{".", "../tf", "../studio/settings"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(files, path, nil, 0)
			if err != nil {
				return err
			}
			for node := range ast.Preorder(file) {
				if call, ok := node.(*ast.CallExpr); ok {
					if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
						visit(selector.Sel.Name, call.Args, files.Position(call.Pos()))
					}
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
