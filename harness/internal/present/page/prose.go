package page

import (
	"bytes"
	"html/template"
	"regexp"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// flagOfCommand matches one in text that has been escaped.
var flagOfCommand = regexp.MustCompile(`\B--[a-z][a-z-]*`)

// keepFlagsWhole gives text in which no flag is broken at its dashes.
func keepFlagsWhole(text string) template.HTML {
	escaped := template.HTMLEscapeString(text)
	return template.HTML(flagOfCommand.ReplaceAllString(escaped, `<span class="whole">$0</span>`))
}

// markdownLink matches one of a README, whose address means nothing on a page.
var markdownLink = regexp.MustCompile(`\[([^]]*)\]\([^)]*\)`)

// markdown renders notes. goldmark leaves out any HTML in them, and the page's policy loads no image.
func markdown(notes string) (template.HTML, error) {
	var html bytes.Buffer
	text := markdownLink.ReplaceAllString(plain.Text(notes), "$1")
	err := goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(text), &html)
	return template.HTML(html.String()), err
}
