package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// A section runs from its anchor to the next one, or to the next chapter.
	sectionPattern = regexp.MustCompile("(?m)^<a id=\"(nested[\\w-]+)\"></a>\n### Nested Schema for `([\\w.]+)`\n((?:\n|[^<#\n].*\n)*)")
	linkPattern    = regexp.MustCompile(`\(#nested[\w-]+\)`)
	// tfplugindocs puts this note in each block with a write-only argument, whose own entry says the same.
	notePattern = regexp.MustCompile(`(?m)^> \*\*NOTE\*\*: \[Write-only arguments\].*\n\n`)
)

// section describes one nested block.
type section struct {
	link, path, body string
	// kept is the section that stands for this one, and may be itself.
	kept *section
	// others are the paths of the blocks that it stands for, but for those inside a block that is folded too.
	others []string
}

func sectionOf(match []string) section {
	return section{link: "(#" + match[1] + ")", path: match[2], body: match[3]}
}

// sections are those of one page, by the link that leads to each.
type sections map[string]*section

// fold returns the page with one section for each distinct block.
func fold(page string) string {
	page = notePattern.ReplaceAllString(page, "")
	all := readSections(page)
	page = sectionPattern.ReplaceAllStringFunc(page, func(text string) string {
		s := all[sectionOf(sectionPattern.FindStringSubmatch(text)).link]
		if s.kept != s {
			return ""
		}
		heading := strings.TrimSuffix(text, s.body)
		if len(s.others) > 0 {
			heading += "\nAlso for `" + strings.Join(s.others, "`, `") + "`.\n"
		}
		return heading + strings.TrimRight(s.body, "\n") + "\n\n"
	})
	page = linkPattern.ReplaceAllStringFunc(page, func(link string) string {
		if s := all[link]; s != nil {
			return s.kept.link
		}
		return link
	})
	return strings.TrimRight(foldEntries(page), "\n") + "\n"
}

// readSections keeps, of those with the same content, the least nested and then the first.
func readSections(page string) sections {
	all := sections{}
	var ordered []*section
	for _, m := range sectionPattern.FindAllStringSubmatch(page, -1) {
		s := new(sectionOf(m))
		all[s.link], ordered = s, append(ordered, s)
	}
	slices.SortStableFunc(ordered, func(a, b *section) int { return cmp.Compare(strings.Count(a.path, "."), strings.Count(b.path, ".")) })
	byContent, folded := map[string]*section{}, map[string]bool{}
	for _, s := range ordered {
		content := all.content(s)
		s.kept = cmp.Or(byContent[content], s)
		byContent[content], folded[s.path] = s.kept, s.kept != s
		if parent := s.path[:max(strings.LastIndex(s.path, "."), 0)]; folded[s.path] && !folded[parent] {
			s.kept.others = append(s.kept.others, s.path)
		}
	}
	return all
}

// content is a section's text with that of its inner blocks in place of the links, so that it does not depend on where the block is.
func (all sections) content(s *section) string {
	return linkPattern.ReplaceAllStringFunc(strings.TrimSpace(s.body), func(link string) string {
		if inner := all[link]; inner != nil {
			return "{" + all.content(inner) + "}"
		}
		return link
	})
}
