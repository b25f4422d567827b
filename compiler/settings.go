package compiler

import (
	"errors"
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
		default:
			log.Errorf(e.KeySpan, "this is no line of %s", SettingsName).Fix("write jar PATH, map CLASS=TYPE, with FOLDER, or no-warn NAME")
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
