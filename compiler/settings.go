package compiler

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/props"
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/value/setting"
)

// SettingsName is the file, beside a configuration, that keeps flags for it.
const SettingsName = "flumec.conf"

// Settings is the flags that such a file holds.
type Settings struct {
	Types   map[string]string // from lines of "map CLASS=TYPE"
	Plugins []string          // from "with FOLDER" and "with MODULE@VERSION"
	Jars    []string          // from "jar PATH"
	NoWarn  []string          // from "no-warn NAME..."
	Agents  []ListedAgent     // from "agent NAME FILE... FLAGS"
}

// ListedAgent is an agent that a settings file lists.
type ListedAgent struct {
	Name string   // of its binary
	Args []string // its files and flags, as on a command line
	Line int
}

// ParseSettings reads a settings file. Its error has the printed diagnostics.
func ParseSettings(f File) (Settings, error) {
	var log diag.Log
	s := Settings{Types: map[string]string{}}
	for _, e := range props.Parse(f.Name, 0, f.Data, charset.UTF8(), &log) {
		// The lines may have been copied from a command.
		value := strings.Trim(setting.Trim(e.Value), `'"`)
		switch flag := strings.ToLower(strings.TrimLeft(e.Key, "-")); {
		case flag == "map":
			class, standIn, _ := strings.Cut(value, "=")
			class, standIn = setting.Trim(class), setting.Trim(standIn)
			if class == "" || standIn == "" {
				log.Errorf(e.ValueSpan, "map takes CLASS=TYPE")
			}
			s.Types[class] = standIn
		case flag == "with" && value != "":
			s.Plugins = append(s.Plugins, value)
		case flag == "jar" && value != "":
			s.Jars = append(s.Jars, value)
		case flag == "no-warn":
			s.NoWarn = append(s.NoWarn, setting.List(strings.ReplaceAll(value, ",", " "), "")...)
		case flag == "agent":
			s.addAgent(e, &log)
		default:
			log.Errorf(e.KeySpan, "this is no line of %s", SettingsName).Fix("write agent NAME FILE..., jar PATH, map CLASS=TYPE, with FOLDER, or no-warn NAME")
		}
	}
	var text strings.Builder
	for _, d := range log.Sorted(nil) {
		if d.Warning == "" {
			text.WriteString("\n" + strings.TrimSuffix(d.String(), "\n"))
		}
	}
	if text.Len() > 0 {
		return s, errors.New("cannot use " + f.Name + ":" + text.String())
	}
	return s, nil
}

var (
	// A word of a command line runs to the next blank outside quotes.
	commandWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)
	quotedPart  = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
	binaryName  = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)
)

func (s *Settings) addAgent(e *props.Entry, log *diag.Log) {
	if strings.ContainsAny(commandWord.ReplaceAllString(e.Value, ""), `'"`) {
		log.Errorf(e.ValueSpan, "a quote is not closed")
		return
	}
	var words []string
	for _, word := range commandWord.FindAllString(e.Value, -1) {
		words = append(words, quotedPart.ReplaceAllString(word, "$1$2"))
	}
	if len(words) < 2 || !binaryName.MatchString(words[0]) {
		log.Errorf(e.ValueSpan, "agent takes a name of letters, digits and _ . -, and then files and flags").
			Fix("as in: agent web web.properties --metrics")
		return
	}
	// Some file systems ignore case.
	earlier := slices.IndexFunc(s.Agents, func(a ListedAgent) bool { return strings.EqualFold(a.Name, words[0]) })
	if earlier >= 0 {
		log.Errorf(e.ValueSpan, "line %d already lists an agent %q", s.Agents[earlier].Line, words[0]).Fix("give each binary its own name")
		return
	}
	s.Agents = append(s.Agents, ListedAgent{Name: words[0], Args: words[1:], Line: e.KeySpan.Line()})
}
