package markdown

import (
	"bytes"
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

const (
	maxAnswers = 50
	// maxAnswer bounds text that only the JSON-LD has.
	maxAnswer = 1000
	// maxQuestion is the most text of a question.
	maxQuestion = 300
)

// addAnswers puts the answer from an FAQPage under each question that the content has and leaves open, since a script would fetch it.
func addAnswers(scripts [][]byte, content *dom.Node) {
	if !slices.ContainsFunc(scripts, func(script []byte) bool { return bytes.Contains(script, []byte(`"FAQPage"`)) }) {
		return
	}
	open := openQuestions(content)
	if len(open) == 0 {
		return
	}
	type entry struct {
		Name, Text                 values
		MainEntity, AcceptedAnswer json.RawMessage
	}
	text := content.Text()
	for page := range topLevel[entry](scripts, `"FAQPage"`) {
		for _, question := range listOf[entry](page.MainEntity) {
			key := lettersOf(question.Name.String())
			answers := listOf[entry](question.AcceptedAnswer)
			if open[key] == nil || len(answers) == 0 || answers[0].Text == nil {
				continue
			}
			answer := dom.Shorten(plainText(answers[0].Text[0]), maxAnswer)
			if n := open[key]; !strings.Contains(text, answer) && (len(answer) < maxFact/2 || !mostlyIn(answer, text)) {
				n.Parent.Insert(dom.NewElement(atom.P, answer), n.Next)
			}
			delete(open, key)
		}
	}
}

// openQuestions returns, by their letters, the blocks that ask something and are followed by a heading, another question or nothing.
func openQuestions(content *dom.Node) map[string]*dom.Node {
	const reach = 4
	open := map[string]*dom.Node{}
	var last *dom.Node
	settle := func() {
		if last != nil && len(open) < maxAnswers {
			open[lettersOf(last.Text())] = last
		}
	}
	for n := range content.Descendants() {
		if !n.IsText() || n.Size.Text < 2 || last != nil && last.Contains(n) {
			continue
		}
		block := n.Above(reach, func(up *dom.Node) bool { return up.IsBlock() || up.Tag == atom.Button && up.Parent.HeadingLevel() == 0 })
		asks := block != nil && block != content && block.Size.Text < maxQuestion && strings.ContainsAny(n.Data, "?？")
		if asks || block != nil && block.HeadingLevel() > 0 {
			settle()
		}
		if last = nil; asks {
			last = block
		}
	}
	settle()
	return open
}

func lettersOf(text string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), ""))
}

// tags matches the HTML that sites leave in the text of their JSON-LD.
var tags = regexp.MustCompile(`</?[a-zA-Z][^<>]*>`)

func plainText(source string) string {
	return dom.OneLine(tags.ReplaceAllString(html.UnescapeString(source), " "))
}
