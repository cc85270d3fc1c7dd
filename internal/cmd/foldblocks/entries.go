package main

import (
	"fmt"
	"slices"
	"strings"
)

// leastShared is how many entries two blocks must share before it is worth sending the reader to the other.
const leastShared = 8

// foldEntries is for blocks that are nearly the same. It leaves only the names of the entries that an earlier block has too.
func foldEntries(page string) string {
	var whole []section
	return sectionPattern.ReplaceAllStringFunc(page, func(text string) string {
		s := sectionOf(sectionPattern.FindStringSubmatch(text))
		for _, earlier := range whole {
			if shared := sharedEntries(s.body, earlier.body); len(shared) >= leastShared {
				return strings.TrimSuffix(text, s.body) + referTo(earlier, s.body, shared)
			}
		}
		whole = append(whole, s)
		return text
	})
}

func sharedEntries(body, other string) []string {
	theirs := strings.Split(other, "\n")
	return slices.DeleteFunc(strings.Split(body, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "- `") || !slices.Contains(theirs, line)
	})
}

// referTo ends each list of a body with one line for its shared entries. So what is required stays apart from what is optional.
func referTo(earlier section, body string, shared []string) string {
	var lines, names []string
	for line := range strings.SplitSeq(body, "\n") {
		if slices.Contains(shared, line) {
			names = append(names, strings.Fields(line)[1])
			continue
		}
		if line == "" && len(names) > 0 {
			lines, names = append(lines, fmt.Sprintf("- As in [`%s`]%s: %s.", earlier.path, earlier.link, strings.Join(names, ", "))), nil
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
