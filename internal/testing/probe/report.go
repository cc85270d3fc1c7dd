package probe

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/redact"
)

// Answer is what came of a question.
type Answer struct {
	// Seen says that AWS has shown whether the statement Holds.
	Seen, Holds bool
	// Why is AWS's message, or the reason why nothing was seen.
	Why string
}

// Row is one line of a Report.
type Row struct {
	Question
	Answer
}

// Differs reports whether AWS does otherwise than is assumed.
func (r Row) Differs() bool { return r.Seen && r.Holds != r.Assumed }

// Report has a row for each question.
type Report []Row

func (p *probe) report() Report {
	var rows Report
	for _, q := range Questions {
		answer := p.answers[q]
		answer.Why = redact.Truncate(p.anonymous(answer.Why), 200)
		rows = append(rows, Row{*q, answer})
	}
	return rows
}

var identifying = regexp.MustCompile(`arn:[^\s"\]]+|s3://[^\s"]+|\d{12}[\w.:/@-]*|\b(vpc|subnet|sg|fs|d)-[0-9a-z]+\b`)

// anonymous takes out of a message all that points to the account.
func (p *probe) anonymous(text string) string {
	for _, setting := range []string{p.Image, p.bucket()} {
		if setting != "" {
			text = strings.ReplaceAll(text, setting, "…")
		}
	}
	return strings.Join(strings.Fields(identifying.ReplaceAllString(text, "…")), " ")
}

// String returns the report as a Markdown table.
func (r Report) String() string {
	word := map[bool]string{true: "yes", false: "no"}
	var table strings.Builder
	table.WriteString("| Behaviour | Switch | Assumed | Observed | Note |\n|---|---|---|---|---|\n")
	for _, row := range r {
		observed := word[row.Holds]
		if row.Differs() {
			observed = "**" + observed + "**"
		}
		if !row.Seen {
			observed = "not seen"
		}
		note := strings.ReplaceAll(row.Why, "|", `\|`)
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s |\n", row.Statement, row.Switch, word[row.Assumed], observed, note)
	}
	return table.String()
}
