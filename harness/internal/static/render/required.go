package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
)

var (
	// refusal is how Helm reports the message of required and of fail.
	refusal = regexp.MustCompile(`(?s)execution error at \((.+?):(\d+):\d+\): (.*)`)
	// nilField is how Go's templates report a step into a value that is not set.
	nilField  = regexp.MustCompile(`at <\$?\.Values\.([\w.]+)>: nil pointer`)
	valuePath = regexp.MustCompile(`\.Values\.(\w+(?:\.\w+)*)`)
)

// adviceOn says what to do about a template's error. It names the value that is missing, where the template shows it.
func (p *renderer) adviceOn(failure string, loaded *chart.Chart) string {
	path := ""
	if found := refusal.FindStringSubmatch(failure); found != nil {
		line, _ := strconv.Atoi(found[2])
		path = requiredValue(loaded, found[1], line, strings.TrimSpace(found[3]))
	} else if found := nilField.FindStringSubmatch(failure); found != nil && !strings.Contains(failure, "/charts/") {
		path = found[1]
	}
	switch {
	case p.Declared && path == "":
		return "Correct the template, or the release's values"
	case p.Declared:
		return fmt.Sprintf("The chart needs the value %s among the release's values", path)
	case path == "":
		return "Correct the template, or give the values that it needs with --set or -f"
	}
	return fmt.Sprintf("The chart needs the value %[1]s; give it with --set %[1]s=VALUE, or in a file with -f", path)
}

// requiredValue looks for the action that asks with that message: on the line that Helm names, or else in a helper.
func requiredValue(c *chart.Chart, template string, line int, message string) string {
	for _, sub := range c.Dependencies() {
		if strings.HasPrefix(template, sub.ChartFullPath()+"/") {
			path := requiredValue(sub, template, line, message)
			if path == "" || strings.HasPrefix(path, "global.") {
				return path
			}
			return sub.Name() + "." + path
		}
	}
	onLine, elsewhere := "", ""
	for _, file := range c.Templates {
		for i, text := range strings.Split(string(file.Data), "\n") {
			isNamed := c.ChartFullPath()+"/"+file.Name == template && i+1 == line
			asking := slices.DeleteFunc(templateAction.FindAllString(text, -1), func(action string) bool {
				return !strings.Contains(action, "required ") || !isNamed && !strings.Contains(action, strconv.Quote(message))
			})
			for _, action := range asking {
				// The message may name the value in another way.
				found := valuePath.FindStringSubmatch(strings.Replace(action, strconv.Quote(message), "", 1))
				if found != nil && isNamed {
					onLine = cmp.Or(onLine, found[1])
				} else if found != nil {
					elsewhere = cmp.Or(elsewhere, found[1])
				}
			}
		}
	}
	return cmp.Or(onLine, elsewhere)
}
