package main

import (
	"strings"
	"testing"
)

func anchor(path string) string { return "nestedblock--" + strings.ReplaceAll(path, ".", "--") }

func use(name, path string) string { return "- `" + name + "` (see [below](#" + anchor(path) + "))\n" }

func block(path, body string) string {
	return "<a id=\"" + anchor(path) + "\"></a>\n### Nested Schema for `" + path + "`\n\n" + body + "\n"
}

func TestFold(t *testing.T) {
	const size, other, end = "- `size` (Number)\n", "- `size` (String)\n", "## Import\n"
	const many = "- `c` (Bool)\n- `d` (Bool)\n- `e` (Bool)\n- `f` (Bool)\n- `g` (Bool)\n- `h` (Bool)\n- `i` (Bool)\n- `j` (Bool)\n"
	for name, c := range map[string]struct{ page, want string }{
		"a repeated block takes its inner blocks with it": {
			use("a", "a") + use("b", "b") + block("a", use("x", "a.x")) + block("a.x", size) + block("b", use("x", "b.x")) + block("b.x", size),
			use("a", "a") + use("b", "a") + block("a", "Also for `b`.\n\n"+use("x", "a.x")) + block("a.x", size),
		},
		"a block that is nearly the same keeps what differs": {
			block("a", many+size) + block("b", many+other),
			block("a", many+size) + block("b", other+"- As in [`a`](#nestedblock--a): `c`, `d`, `e`, `f`, `g`, `h`, `i`, `j`.\n"),
		},
		"the least nested is kept": {
			block("a", use("x", "a.x")) + block("a.x", size) + block("x", size),
			block("a", use("x", "x")) + block("x", "Also for `a.x`.\n\n"+size),
		},
		"blocks that differ only further in are both kept": {
			block("a", use("x", "a.x")) + block("a.x", size) + block("b", use("x", "b.x")) + block("b.x", other),
			block("a", use("x", "a.x")) + block("a.x", size) + block("b", use("x", "b.x")) + block("b.x", other),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := fold(c.page + end); got != c.want+end {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want+end)
			}
		})
	}
}
