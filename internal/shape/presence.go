package shape

import "slices"

// Written lists the addresses of configured arguments whose coming or going the
// plugin SDK cannot see, although it must replace the resource: those that AWS
// fills in otherwise, and numbers set to 0.
func (fs Fields) Written(config Value) []string {
	written := []string{}
	fs.eachBlurred(config, func(f Field, v Value) {
		if v.IsSet() && (f.filled || isBlank(v)) {
			written = append(written, v.Address())
		}
	})
	return written
}

// Rewritten returns the arguments that came or went, unseen by the plugin SDK,
// since Written was called. Spelling out what AWS filled in is no change.
func (fs Fields) Rewritten(written []string, config Value) []Value {
	var changed []Value
	fs.eachBlurred(config, func(f Field, v Value) {
		was := slices.Contains(written, v.Address())
		if (was && v.IsUnset()) || (!was && !f.filled && v.IsSet() && isBlank(v)) {
			changed = append(changed, v)
		}
	})
	return changed
}

func (fs Fields) eachBlurred(config Value, visit func(Field, Value)) {
	for _, f := range fs {
		if !f.replaces || f.unmapped {
			continue
		}
		v := config.lookup(f.name)
		optionalNumber := (f.kind == kindInt || f.kind == kindFloat) && !f.required && !f.hasDefault()
		if f.filled || optionalNumber {
			visit(f, v)
		}
		if f.kind == kindBlockList {
			for _, item := range v.Items() {
				f.children.eachBlurred(item, visit)
			}
		}
	}
}
