// Package shape declares resource schemas, one line a field, and derives the
// rest from that declaration: the plugin SDK's schema, validation, and the
// mapping between Terraform values and the AWS SDK's structs.
package shape

import (
	"reflect"
	"slices"

	"github.com/hashicorp/go-cty/cty"
)

type kind int

const (
	kindString kind = iota
	kindInt
	kindFloat
	kindBool
	kindStringList
	kindStringSet
	kindStringMap
	kindBlockList
	kindBlockSet
)

// Field declares one argument, attribute or block. It is optional unless a
// method says otherwise. Methods return a changed copy, so a declaration can be
// shared and specialised.
type Field struct {
	name, doc string
	kind      kind
	children  Fields

	required, filled, output   bool
	replaces, sensitive, local bool
	unmapped, single, arn      bool
	freeText, writeOnly        bool

	fallback           cty.Value // cty.NilVal without a default
	minItems, maxItems int
	api, key, orderKey string
	respells           string
	members            []reflect.Type
	checks             []check
	limits             []string
	zeroInvalid        bool
	same               func(a, b string) bool
}

// Fields declares a resource or the inside of a block.
type Fields []Field

// String declares a string. It also maps to SDK enums, and to times as RFC 3339.
func String(name, doc string) Field { return Field{name: name, doc: doc, kind: kindString} }

// Int declares a whole number.
func Int(name, doc string) Field { return Field{name: name, doc: doc, kind: kindInt} }

// Float declares a number.
func Float(name, doc string) Field { return Field{name: name, doc: doc, kind: kindFloat} }

// Bool declares a boolean.
func Bool(name, doc string) Field { return Field{name: name, doc: doc, kind: kindBool} }

// List declares an ordered list of strings.
func List(name, doc string) Field { return Field{name: name, doc: doc, kind: kindStringList} }

// Set declares a set of strings.
func Set(name, doc string) Field { return Field{name: name, doc: doc, kind: kindStringSet} }

// Map declares a map of strings.
func Map(name, doc string) Field { return Field{name: name, doc: doc, kind: kindStringMap} }

// Block declares a block that appears at most once.
func Block(name, doc string, children ...Field) Field {
	return Blocks(name, doc, children...).Items(0, 1)
}

// Blocks declares a block that may be repeated, in an order that matters.
func Blocks(name, doc string, children ...Field) Field {
	return Field{name: name, doc: doc, kind: kindBlockList, children: children}
}

// BlockSet declares a block that may be repeated in any order. Set elements
// cannot be paired with their configuration, so keep optional numbers and
// booleans out of it.
func BlockSet(name, doc string, children ...Field) Field {
	return Field{name: name, doc: doc, kind: kindBlockSet, children: children}
}

// Required makes the field mandatory.
func (f Field) Required() Field {
	f.required = true
	if f.IsBlock() {
		f.minItems = max(f.minItems, 1)
	}
	return f
}

// Filled marks an optional field that gets a value from AWS when it is left out.
func (f Field) Filled() Field { f.filled = true; return f }

// Output makes the field, and all inside it, read-only.
func (f Field) Output() Field {
	return f.deep(func(d *Field) {
		d.children = slices.DeleteFunc(d.children, func(c Field) bool { return c.writeOnly })
		*d = Field{
			name: d.name, doc: d.doc, kind: d.kind, children: d.children, api: d.api, members: d.members,
			unmapped: d.unmapped, sensitive: d.sensitive, writeOnly: d.writeOnly, output: true,
		}
	})
}

// Replaces makes a change of the field, or of anything inside it, replace the
// resource. The SDK's ForceNew on a block covers only the number of blocks.
func (f Field) Replaces() Field {
	return f.deep(func(d *Field) { d.replaces = !d.output && !d.writeOnly })
}

// Unfilled undoes Filled at every depth, for state that records only what the
// user wrote.
func (f Field) Unfilled() Field { return f.deep(func(d *Field) { d.filled = false }) }

// FilledInside marks as Filled the fields of these names, at any depth.
func (f Field) FilledInside(names ...string) Field {
	return f.deep(func(d *Field) { d.filled = d.filled || slices.Contains(names, d.name) })
}

// Sensitive hides the value in plans.
func (f Field) Sensitive() Field { f.sensitive = true; return f }

// WriteOnly marks a string that Terraform keeps out of plans and state. Only a create and an update are given it.
// It is not Sensitive too: Terraform would plan an update of every older state, which lacks that mark.
func (f Field) WriteOnly() Field {
	f.writeOnly, f.unmapped, f.freeText = true, true, true
	return f
}

// Local marks a top-level argument that AWS never returns. It is planned and
// stored exactly as written, so false and 0 differ from leaving it out.
func (f Field) Local() Field { f.local = true; return f }

// Unmapped keeps the mapper away from a field that its resource converts itself.
func (f Field) Unmapped() Field { f.unmapped = true; return f }

// Default sets the value that applies when the field is left out. An argument
// that older state lacks must not have one, or that state would show a diff.
func (f Field) Default(v cty.Value) Field { f.fallback = v; return f }

// API names the SDK struct field where it is not the field's own name, with or
// without a plural s, ignoring case and underscores.
func (f Field) API(name string) Field { f.api = name; return f }

// Items bounds the number of elements; a maximum of 0 means any number.
func (f Field) Items(least, most int) Field { f.minItems, f.maxItems = least, most; return f }

// Single refuses a second block without saying so in the schema, for blocks
// that hashicorp/aws declares as repeatable although the API takes one.
func (f Field) Single() Field { f.single, f.maxItems = true, 0; return f }

// Respells marks a block as another name for its sibling. It is sent like that one, and read only where state has it.
func (f Field) Respells(sibling string) Field { f.respells = sibling; return f }

// KeyedBy names the child that identifies each block. Keys must be unique, and
// blocks that AWS returns in another order are put back in the order of state.
func (f Field) KeyedBy(child string) Field { f.key, f.orderKey = child, child; return f }

// InAnyOrder says that blocks which differ only in their order mean the same. The child tells them apart.
func (f Field) InAnyOrder(child string) Field { f.orderKey = child; return f }

// FreeText marks a string in which spaces and line breaks may be meant.
func (f Field) FreeText() Field { f.freeText = true; return f }

// Union declares that the block holds exactly one child and maps to an SDK
// union. Reflection cannot list an interface's implementations, hence members.
func (f Field) Union(members ...any) Field {
	f.members = nil
	for _, m := range members {
		f.members = append(f.members, reflect.TypeOf(m))
	}
	return f
}

// SameWhen makes two spellings of a string plan no change.
func (f Field) SameWhen(same func(a, b string) bool) Field { f.same = same; return f }

// Name returns the field's name in HCL.
func (f Field) Name() string { return f.name }

// Doc returns the field's own description, without its limits.
func (f Field) Doc() string { return f.doc }

// Children returns the fields inside a block.
func (f Field) Children() Fields { return f.children }

// IsBlock reports whether the field is a nested block.
func (f Field) IsBlock() bool { return f.kind == kindBlockList || f.kind == kindBlockSet }

// IsOutput reports whether the field is read-only.
func (f Field) IsOutput() bool { return f.output }

// IsReplacing reports whether a change of the field replaces the resource.
func (f Field) IsReplacing() bool { return f.replaces }

// IsGroup reports whether the field is a block that appears at most once.
func (f Field) IsGroup() bool { return f.kind == kindBlockList && (f.maxItems == 1 || f.single) }

// IsRequired reports whether the field is mandatory.
func (f Field) IsRequired() bool { return f.required }

// IsFilled reports whether the field was marked Filled.
func (f Field) IsFilled() bool { return f.filled }

// HasDefault reports whether the field has a default.
func (f Field) HasDefault() bool { return f.hasDefault() }

// IsWriteOnly reports whether the field was marked WriteOnly.
func (f Field) IsWriteOnly() bool { return f.writeOnly }

// IsLocal reports whether the field was marked Local.
func (f Field) IsLocal() bool { return f.local }

func (f Field) hasDefault() bool { return f.fallback != cty.NilVal }

func (f Field) deep(change func(*Field)) Field {
	f.children = f.children.Each(func(c Field) Field { return c.deep(change) })
	change(&f)
	return f
}

// Each returns the fields with change applied to each, as in fields.Each(Field.Replaces).
func (fs Fields) Each(change func(Field) Field) Fields {
	out := make(Fields, len(fs))
	for i, f := range fs {
		out[i] = change(f)
	}
	return out
}

// Without returns the fields except the named ones.
func (fs Fields) Without(names ...string) Fields {
	return slices.DeleteFunc(slices.Clone(fs), func(f Field) bool { return slices.Contains(names, f.name) })
}

// Has reports whether there is a field of that name.
func (fs Fields) Has(name string) bool {
	return slices.ContainsFunc(fs, func(f Field) bool { return f.name == name })
}

// Names returns the fields' names.
func (fs Fields) Names() []string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.name
	}
	return names
}

// Only returns the named fields.
func (fs Fields) Only(names ...string) Fields {
	return slices.DeleteFunc(slices.Clone(fs), func(f Field) bool { return !slices.Contains(names, f.name) })
}

// Type returns the Terraform type of an object with these fields.
func (fs Fields) Type() cty.Type {
	attrs := make(map[string]cty.Type, len(fs))
	for _, f := range fs {
		attrs[f.name] = f.valueType()
	}
	return cty.Object(attrs)
}

func (f Field) valueType() cty.Type {
	switch f.kind {
	case kindInt, kindFloat:
		return cty.Number
	case kindBool:
		return cty.Bool
	case kindStringList:
		return cty.List(cty.String)
	case kindStringSet:
		return cty.Set(cty.String)
	case kindStringMap:
		return cty.Map(cty.String)
	case kindBlockList:
		return cty.List(f.children.Type())
	case kindBlockSet:
		return cty.Set(f.children.Type())
	default:
		return cty.String
	}
}

// absent is the value of a field that was left out: Terraform has no null blocks.
func (f Field) absent() cty.Value {
	if f.IsBlock() {
		return f.collect(nil)
	}
	if f.hasDefault() {
		return f.fallback
	}
	return cty.NullVal(f.valueType())
}

func (f Field) collect(items []cty.Value) cty.Value {
	isSet := f.kind == kindStringSet || f.kind == kindBlockSet
	switch {
	case len(items) == 0 && isSet:
		return cty.SetValEmpty(f.valueType().ElementType())
	case len(items) == 0:
		return cty.ListValEmpty(f.valueType().ElementType())
	case isSet:
		return cty.SetVal(items)
	default:
		return cty.ListVal(items)
	}
}
