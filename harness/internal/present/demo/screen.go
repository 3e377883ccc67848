package demo

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Screen lays a lesson out for a terminal. Nothing is said by colour alone.
type Screen struct {
	Out    io.Writer
	In     *bufio.Reader // nil for no pauses
	Width  int
	Colour bool

	err error
}

var (
	bold  = ansi.Style{}.Bold()
	faint = ansi.Style{}.Faint()
	red   = ansi.Style{}.Bold().ForegroundColor(ansi.Red)
	green = ansi.Style{}.ForegroundColor(ansi.Green)
	cyan  = ansi.Style{}.Bold().ForegroundColor(ansi.Cyan)
)

// print takes text that package plain has made inert.
func (s *Screen) print(style ansi.Style, text string) {
	for line := range strings.Lines(text) {
		if content := strings.TrimSuffix(line, "\n"); s.Colour && style != nil && content != "" {
			line = style.Styled(content) + line[len(content):]
		}
		if _, err := io.WriteString(s.Out, line); s.err == nil {
			s.err = err
		}
	}
}

// Err is the first failure to write.
func (s *Screen) Err() error { return s.err }

// Title opens the lesson.
func (s *Screen) Title(name, title string) { s.print(bold, plain.Wrap("", name+": "+title, s.Width)) }

// Act opens a part of it.
func (s *Screen) Act(n, of int, title string) {
	heading := fmt.Sprintf("== %d/%d  %s ", n, of, title)
	s.print(cyan, "\n"+heading+strings.Repeat("=", max(0, s.Width-len(heading)))+"\n")
}

// Say prints a paragraph.
func (s *Screen) Say(text string) { s.print(nil, "\n"+plain.Wrap("", text, s.Width)) }

// Item prints an item of a list.
func (s *Screen) Item(bullet, text string) { s.print(nil, plain.Wrap(bullet, text, s.Width)) }

// Marked prints a paragraph that is the point of the act.
func (s *Screen) Marked(text string) { s.print(red, "\n"+plain.Wrap(">> ", text, s.Width)) }

// Verbatim prints commands unbroken, so that they can be copied.
func (s *Screen) Verbatim(text string) {
	s.print(nil, "\n"+strings.TrimPrefix(plain.Text(text)+"\n", "\n"))
}

// code prints a line of a file, folded where it is too long.
func (s *Screen) code(style ansi.Style, margin, line string) {
	line = plain.Text(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	const continued = "  ↪ "
	for i, piece := range strings.Split(ansi.Wrap(line, s.Width-len(margin)-ansi.StringWidth(continued), ""), "\n") {
		if i > 0 {
			piece = continued + piece
		}
		s.print(style, strings.TrimRight(plain.Text(margin+piece), " ")+"\n")
	}
}

// File prints a file of a chart.
func (s *Screen) File(name, content string) {
	s.print(bold, "\n"+plain.Wrap("", name, s.Width))
	for line := range strings.Lines(content) {
		s.code(nil, "| ", line)
	}
}

// Lines prints laid-out text, and makes the lines that hold mark stand out.
func (s *Screen) Lines(text, mark string) {
	s.print(nil, "\n")
	for line := range strings.Lines(text) {
		if strings.Contains(line, mark) {
			s.code(red, "", line)
		} else {
			s.code(nil, "", line)
		}
	}
}

// Diff prints the difference between two charts.
func (s *Screen) Diff(diff string) {
	for _, line := range lesson.Lines(diff) {
		switch line.Sort {
		case lesson.File:
			s.print(bold, "\n"+plain.Wrap("", line.Text, s.Width))
		case lesson.Gap:
			s.print(faint, "  ...\n")
		case lesson.Added:
			s.code(green, "", line.Text)
		case lesson.Removed:
			s.code(red, "", line.Text)
		default:
			s.code(nil, "", line.Text)
		}
	}
}

// Command prints what is done to the cluster.
func (s *Screen) Command(at float64, text string) {
	s.print(bold, plain.Wrap(fmt.Sprintf("%5.1fs  $ ", at), plain.Line(text), s.Width))
}

// Fact prints what was seen.
func (s *Screen) Fact(at float64, text string, wrong bool) {
	style, mark := ansi.Style(nil), " "
	if wrong {
		style, mark = red, "!"
	}
	s.print(style, plain.Wrap(fmt.Sprintf("%5.1fs  %s ", at, mark), text, s.Width))
}

// Verdict closes a run.
func (s *Screen) Verdict(verdict, cause string, expected bool) {
	style := red
	if expected {
		style = green
	}
	s.print(style, "\n"+plain.Wrap("", "Verdict: "+verdict+". "+plain.Line(cause), s.Width))
}

// Pauses reports whether the screen waits for the learner.
func (s *Screen) Pauses() bool { return s.In != nil }

// Pause waits for Enter, if the screen pauses at all.
func (s *Screen) Pause(ctx context.Context) {
	if s.Pauses() && ctx.Err() == nil {
		s.Ask(ctx, "[Enter to go on, Ctrl-C to stop] ")
	}
}

// Ask returns the line that the learner types. The end of the input turns pauses off.
func (s *Screen) Ask(ctx context.Context, prompt string) string {
	s.print(faint, "\n"+prompt)
	read := make(chan string, 1)
	go func(in *bufio.Reader) {
		line, _ := in.ReadString('\n') // a line with no end tells of that
		read <- line
	}(s.In)
	select {
	case line := <-read:
		if !strings.HasSuffix(line, "\n") {
			s.In = nil
		}
		return strings.TrimSpace(line)
	case <-ctx.Done():
		s.print(nil, "\n")
		return ""
	}
}
