package expect

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	eventNumber = regexp.MustCompile(`^event (\d+): `)
	millis      = regexp.MustCompile(`^(\s*header .* = )(\d{13})$`)
)

// Differ compares the outputs of two trials of one sample, which ran after a moment.
// It returns a description of each event that differs, and how many events there were.
func Differ(inJava, mapped string, began time.Time) (differences []string, total int) {
	first, second := byNumber(inJava, began), byNumber(mapped, began)
	var numbers []int
	for _, trial := range []map[int]outcome{first, second} {
		for n := range trial {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	for _, n := range numbers {
		if !slices.Equal(first[n].essence, second[n].essence) {
			differences = append(differences, fmt.Sprintf("in Java:\n%s\nwith --map:\n%s\n", block(first[n].printed), block(second[n].printed)))
		}
	}
	return differences, len(numbers)
}

// outcome is the lines about one event of the sample.
type outcome struct {
	printed []string
	essence []string // without what may differ between right answers
}

func byNumber(output string, began time.Time) map[int]outcome {
	outcomes := map[int]outcome{}
	for _, lines := range events(output) {
		match := eventNumber.FindStringSubmatch(lines[0])
		if match == nil {
			continue
		}
		n, _ := strconv.Atoi(match[1]) // A trial counts its lines in an int.
		o := outcomes[n]
		o.printed = append(o.printed, lines...)
		o.essence = append(o.essence, essence(lines, began)...)
		outcomes[n] = o
	}
	return outcomes
}

// essence leaves out who dropped an event and why, the faults that it survived, and the time of the trial.
func essence(lines []string, began time.Time) (kept []string) {
	for _, line := range lines {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, "dropped by "):
			return []string{"dropped"}
		case strings.HasPrefix(trimmed, "set aside: "):
			return []string{"set aside"}
		case strings.HasPrefix(trimmed, "fault: "):
			continue
		}
		if match := millis.FindStringSubmatch(line); match != nil {
			n, _ := strconv.ParseInt(match[2], 10, 64) // It has 13 digits.
			if n >= began.UnixMilli() && n <= time.Now().UnixMilli() {
				line = match[1] + "now"
			}
		}
		kept = append(kept, line)
	}
	return kept
}
