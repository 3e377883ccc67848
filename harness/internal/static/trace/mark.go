package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"
)

// A mark is a run of tabs and spaces after the colon of a key. It spells the number of a line of a template. YAML passes
// over it, so a chart that reads back what it has printed still works, and no line moves.

const (
	markStart = "\t \t"
	markBits  = 22
)

var (
	markInText = regexp.MustCompile(fmt.Sprintf(":%s([ \t]{%d})", markStart, markBits))
	toBlanks   = strings.NewReplacer("0", " ", "1", "\t")
	toDigits   = strings.NewReplacer(" ", "0", "\t", "1")
)

// markOf gives the number of the first mark in a line of what was printed, or -1.
func markOf(line string) int {
	found := markInText.FindStringSubmatch(line)
	if found == nil {
		return -1
	}
	n, _ := strconv.ParseInt(toDigits.Replace(found[1]), 2, 0) // they are all digits
	return int(n)
}

// mark returns a template that prints a mark after the first key of each of its lines. A template that does not parse
// stays as it is.
func (m *Map) mark(file, text string) string {
	var b strings.Builder
	done, line := 0, 1
	for _, colon := range keyColons(text) {
		line += strings.Count(text[done:colon], "\n")
		// An action survives the trimming that {{- does to plain blanks.
		fmt.Fprintf(&b, "%s{{%q}}", text[done:colon+1], markStart+toBlanks.Replace(fmt.Sprintf("%0*b", markBits, len(m.marks))))
		m.marks, done = append(m.marks, Spot{file, line}), colon+1
	}
	return b.String() + text[done:]
}

// keyColons lists, in order, the offsets of the colons that seem to end a key in the template's plain text.
func keyColons(text string) (colons []int) {
	trees, top := map[string]*parse.Tree{}, parse.New("")
	top.Mode = parse.SkipFuncCheck
	if _, err := top.Parse(text, "", "", trees); err != nil {
		return nil
	}
	for _, tree := range trees {
		eachText(tree.Root, func(node *parse.TextNode) {
			marked := false // on this line
			for i := int(node.Pos); i < int(node.Pos)+len(node.Text); i++ {
				if text[i] == '\n' {
					marked = false
				} else if text[i] == ':' && !marked && i+1 < len(text) && strings.ContainsRune(" \t\r\n", rune(text[i+1])) {
					colons, marked = append(colons, i), true
				}
			}
		})
	}
	slices.Sort(colons)
	return colons
}

func eachText(list *parse.ListNode, visit func(*parse.TextNode)) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.TextNode:
			visit(node)
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		eachText(branch.List, visit)
		eachText(branch.ElseList, visit)
	}
}
