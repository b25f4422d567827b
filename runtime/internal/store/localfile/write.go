package localfile

import "os"

// writeEach writes the pieces but for so many of their first bytes.
func writeEach(f *os.File, pieces [][]byte, skip int) error {
	for _, p := range pieces {
		if len(p) > skip {
			if _, err := f.Write(p[skip:]); err != nil {
				return err
			}
		}
		skip = max(skip-len(p), 0)
	}
	return nil
}
