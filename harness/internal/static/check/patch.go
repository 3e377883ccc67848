package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
)

// mostRounds ends a search for repairs in a chart that always has more.
const mostRounds = 50

var byteOrderMark = []byte("\uFEFF")

// Patch is all the repairs of a check, put together.
type Patch struct {
	Files []Patched // in the order of their names
	// Repairs counts the findings that it removes.
	Repairs int
	// Remaining is the report of the check with the patch applied.
	Remaining *finding.Report
	// Withheld says why some repairs are not in it, or is "".
	Withheld string
}

// Patched is one file, before and after.
type Patched struct {
	Name     string
	Old, New []byte
}

// Patch gathers the repairs of a report, and checks the same names again with them in place. It goes on until no finding
// has a repair, and writes nothing.
func (c *Checker) Patch(ctx context.Context, names []string, report *finding.Report) (*Patch, error) {
	patch, original := &Patch{Remaining: report}, map[string][]byte{}
	defer func() { c.edited = nil }()
	declined := map[string]bool{}
	for round, alone := 0, false; round < mostRounds; round++ {
		chosen := choose(patch.Remaining.Findings, declined, alone)
		if len(chosen) == 0 {
			break
		}
		accepted := c.edited
		var err error
		if c.edited, err = edited(accepted, original, chosen); err != nil {
			return nil, err
		}
		next, _, _ := c.Check(ctx, names) // the report tells of what cannot be read
		switch worse := newIn(next, patch.Remaining); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case worse == "":
			patch.Remaining, patch.Repairs = next, patch.Repairs+len(chosen)
		case len(chosen) > 1: // to find out which it is
			c.edited, alone = accepted, true
		default:
			c.edited, declined[fmt.Sprint(chosen[0].Repair)] = accepted, true
			patch.Withheld = fmt.Sprintf("the repair of %s in %s is left out, since with it %s", chosen[0].Rule, chosen[0].Object, worse)
		}
	}

	// One repair may remove several findings, or bring to light one that the first had hidden.
	patch.Repairs = max(patch.Repairs, len(report.Findings)-len(patch.Remaining.Findings))
	for _, name := range slices.Sorted(maps.Keys(c.edited)) {
		file := Patched{name, original[name], c.edited[name]}
		if bytes.HasPrefix(file.Old, byteOrderMark) {
			file.New = slices.Concat(byteOrderMark, file.New)
		}
		patch.Files = append(patch.Files, file)
	}
	return patch, nil
}

// choose takes the findings whose repairs keep clear of each other's lines. The rest get their turn in a later round.
func choose(findings []finding.Finding, declined map[string]bool, alone bool) (chosen []finding.Finding) {
	var taken []finding.Edit
	for _, f := range findings {
		touches := func(edit finding.Edit) bool {
			return slices.ContainsFunc(taken, func(other finding.Edit) bool {
				return other.File == edit.File && max(other.Line-edit.Line, edit.Line-other.Line) <= 1
			})
		}
		if f.Fixable && !declined[fmt.Sprint(f.Repair)] && !slices.ContainsFunc(f.Repair, touches) && (!alone || chosen == nil) {
			chosen, taken = append(chosen, f), append(taken, f.Repair...)
		}
	}
	return chosen
}

// edited returns the files with the findings' repairs made too. It notes in original what it reads from disk.
func edited(before, original map[string][]byte, findings []finding.Finding) (_ map[string][]byte, err error) {
	lines := map[string][]string{}
	for _, f := range findings {
		for _, edit := range f.Repair {
			data, known := before[edit.File]
			if !known && lines[edit.File] == nil {
				if original[edit.File], err = os.ReadFile(edit.File); err != nil {
					return nil, err
				}
				data = bytes.TrimPrefix(original[edit.File], byteOrderMark) // as Helm does
			}
			if lines[edit.File] == nil {
				lines[edit.File] = slices.Collect(strings.Lines(string(data)))
			}
			if edit.Line > len(lines[edit.File]) {
				return nil, fmt.Errorf("%s has changed while it was checked", edit.File)
			}
			lines[edit.File][edit.Line-1] = edit.Text
		}
	}
	files := map[string][]byte{}
	maps.Copy(files, before)
	for name, text := range lines {
		files[name] = []byte(strings.Join(text, ""))
	}
	return files, nil
}

// newIn says what is wrong in a report that was not in the one before, or gives "". A chart may serve several releases,
// and a repair has been tried only in one.
func newIn(next, before *finding.Report) string {
	for i, release := range next.Releases {
		if i < len(before.Releases) && before.Releases[i].Checked && !release.Checked {
			return fmt.Sprintf("%s could not be checked: %s", release, release.Why)
		}
	}
	key := func(f finding.Finding) string {
		return fmt.Sprint(f.Rule, f.Severity, f.Template, f.Declaration, f.Release)
	}
	counts := map[string]int{}
	for _, f := range before.Findings {
		counts[key(f)]++
	}
	for _, f := range next.Findings {
		if counts[key(f)]--; counts[key(f)] < 0 {
			return fmt.Sprintf("%s would have the finding %s", f.Object, f.Rule)
		}
	}
	return ""
}

// Apply writes every file aside first, and only then puts each in its place. Each is at all times either old or new.
func (p *Patch) Apply(ctx context.Context) (err error) {
	var pending []*renameio.PendingFile
	defer func() {
		for _, file := range pending {
			err = errors.Join(err, file.Cleanup())
		}
	}()
	for _, file := range p.Files {
		target, err := filepath.EvalSymlinks(file.Name) // a link stays a link
		if err != nil {
			return err
		}
		if now, err := os.ReadFile(target); err != nil || !bytes.Equal(now, file.Old) {
			return errors.Join(err, fmt.Errorf("%s has changed while it was checked, so nothing is written", file.Name))
		}
		aside, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithExistingPermissions())
		if err != nil {
			return fmt.Errorf("nothing is written: %w", err)
		}
		pending = append(pending, aside)
		if _, err := aside.Write(file.New); err != nil {
			return fmt.Errorf("nothing is written: %w", err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, file := range pending {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}
