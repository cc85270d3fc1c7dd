package provider_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	markdownLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`) // with no colon, so not a URL
	anchorLine   = regexp.MustCompile(`(?m)^#+ (.+)$|^<a id="(.+)">`)
	notInAnchors = regexp.MustCompile(`[^\w -]`)
)

func TestLinksOfTheManual(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"*.md", "examples/*.md", "docs/*.md", "docs/*/*.md"} {
		pages, _ := filepath.Glob("../../" + pattern) // the pattern is valid
		if len(pages) == 0 {
			t.Errorf("there is no %s", pattern)
		}
		for _, page := range pages {
			for _, link := range markdownLink.FindAllStringSubmatch(readPage(t, page), -1) {
				target, anchor := page, link[2]
				if link[1] != "" {
					target = filepath.Join(filepath.Dir(page), link[1])
				}
				if _, err := os.Stat(target); err != nil || (anchor != "" && !hasAnchor(readPage(t, target), anchor)) {
					t.Errorf("%s: the link %s leads nowhere", page, link[0][1:])
				}
			}
		}
	}
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// hasAnchor makes anchors from headings as GitHub does.
func hasAnchor(page, anchor string) bool {
	for _, m := range anchorLine.FindAllStringSubmatch(page, -1) {
		if m[2] == anchor || strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
