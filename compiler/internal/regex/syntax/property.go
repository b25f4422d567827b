package syntax

import (
	"strings"
	"unicode"
)

func fromTables(tables ...*unicode.RangeTable) Set {
	var ranges []Range
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			ranges = append(ranges, Range{lo, hi})
			return
		}
		for c := lo; c <= hi; c += stride {
			ranges = append(ranges, Range{c, c})
		}
	}
	for _, t := range tables {
		for _, r := range t.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range t.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return merge(ranges)
}

// categories returns the union of general categories and binary properties.
func categories(names ...string) Set {
	var tables []*unicode.RangeTable
	for _, name := range names {
		t := unicode.Categories[name]
		if t == nil {
			t = unicode.Properties[name]
		}
		tables = append(tables, t)
	}
	return fromTables(tables...)
}

// posix holds the ends of the ranges in each ASCII class.
var posix = map[string]string{
	"ASCII": "\x00\x7f", "Alnum": "09AZaz", "Alpha": "AZaz", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f",
	"Digit": "09", "Graph": "!~", "Lower": "az", "Print": " ~", "Punct": "!/:@[`{~", "Space": "\t\r  ",
	"Upper": "AZ", "XDigit": "09AFaf",
}

// blocks holds the Unicode blocks that are supported, by their squeezed names.
var blocks = map[string]Range{
	"basiclatin": {0, 0x7F}, "latin1supplement": {0x80, 0xFF}, "latinextendeda": {0x100, 0x17F},
	"latinextendedb": {0x180, 0x24F}, "combiningdiacriticalmarks": {0x300, 0x36F}, "greek": {0x370, 0x3FF},
	"cyrillic": {0x400, 0x4FF}, "hebrew": {0x590, 0x5FF}, "arabic": {0x600, 0x6FF}, "devanagari": {0x900, 0x97F},
	"thai": {0xE00, 0xE7F}, "generalpunctuation": {0x2000, 0x206F}, "cjksymbolsandpunctuation": {0x3000, 0x303F},
	"hiragana": {0x3040, 0x309F}, "katakana": {0x30A0, 0x30FF}, "cjkunifiedideographsextensiona": {0x3400, 0x4DBF},
	"cjkunifiedideographs": {0x4E00, 0x9FFF}, "hangulsyllables": {0xAC00, 0xD7AF},
	"cjkcompatibilityideographs": {0xF900, 0xFAFF}, "halfwidthandfullwidthforms": {0xFF00, 0xFFEF},
	"emoticons": {0x1F600, 0x1F64F},
}

var squeeze = strings.NewReplacer("_", "", " ", "", "-", "")

// property returns the set that \p{name} stands for, or nil.
func property(name string, f flags) Set {
	anyCase := f&ignoreCase != 0
	if key, value, ok := strings.Cut(name, "="); ok {
		switch strings.ToLower(key) {
		case "sc", "script":
			return script(value)
		case "blk", "block":
			return block(value)
		case "gc", "general_category":
			return plainProperty(value, anyCase)
		}
		return nil
	}
	if rest, ok := strings.CutPrefix(name, "In"); ok {
		return block(rest)
	}
	if rest, ok := strings.CutPrefix(name, "Is"); ok {
		if s := unicodeProperty(strings.ToUpper(rest), anyCase); s != nil {
			return s
		}
		if s := plainProperty(rest, anyCase); s != nil {
			return s
		}
		return script(rest)
	}
	if f&unicodeClasses != 0 {
		if s := unicodePOSIX(strings.ToUpper(name), anyCase); s != nil {
			return s
		}
	}
	return plainProperty(name, anyCase)
}

func block(name string) Set {
	if r, ok := blocks[squeeze.Replace(strings.ToLower(name))]; ok {
		return Set{r}
	}
	return nil
}

// scriptCodes holds the ISO 15924 codes that are supported.
var scriptCodes = map[string]string{
	"arab": "Arabic", "cyrl": "Cyrillic", "deva": "Devanagari", "grek": "Greek", "hang": "Hangul",
	"hani": "Han", "hebr": "Hebrew", "hira": "Hiragana", "kana": "Katakana", "latn": "Latin",
}

func script(name string) Set {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) || known == scriptCodes[strings.ToLower(name)] {
			return fromTables(table)
		}
	}
	return nil
}

// plainProperty looks up the names whose letter case matters.
func plainProperty(name string, anyCase bool) Set {
	if ends, ok := posix[name]; ok {
		if anyCase {
			return between(ends).foldASCII()
		}
		return between(ends)
	}
	switch name {
	case "Lu", "Ll", "Lt":
		if anyCase {
			return categories("LC")
		}
	case "LD", "javaLetterOrDigit":
		return categories("L", "Nd")
	case "L1":
		return Set{{0, 0xFF}}
	case "all":
		return Any
	case "javaLowerCase", "javaUpperCase", "javaTitleCase", "javaAlphabetic", "javaIdeographic", "javaDigit", "javaLetter":
		return unicodeProperty(strings.ToUpper(name[len("java"):]), anyCase)
	case "javaDefined":
		return categories("Cn").Not()
	case "javaSpaceChar":
		return categories("Z")
	case "javaISOControl":
		return categories("Cc")
	case "javaWhitespace":
		return categories("Z").And(Of(0xA0, 0x2007, 0x202F).Not()).Or(between("\t\r\x1c\x1f"))
	case "javaIdentifierIgnorable":
		return categories("Cf").Or(between("\x00\x08\x0e\x1b\x7f\u009f"))
	case "javaJavaIdentifierStart":
		return categories("L", "Nl", "Sc", "Pc")
	case "javaJavaIdentifierPart":
		return categories("L", "Nl", "Sc", "Pc", "Nd", "Mc", "Mn").Or(plainProperty("javaIdentifierIgnorable", false))
	}
	if unicode.Categories[name] != nil {
		return categories(name)
	}
	return nil
}

// unicodeProperty looks up the upper-case name of a binary property.
func unicodeProperty(name string, anyCase bool) Set {
	if anyCase && (name == "LOWERCASE" || name == "UPPERCASE" || name == "TITLECASE") {
		return categories("LC", "Other_Lowercase", "Other_Uppercase")
	}
	switch name {
	case "ALPHABETIC":
		return categories("L", "Nl", "Other_Alphabetic")
	case "ASSIGNED":
		return categories("Cn").Not()
	case "CONTROL":
		return categories("Cc")
	case "HEXDIGIT", "HEX_DIGIT":
		return categories("Nd", "Hex_Digit")
	case "IDEOGRAPHIC":
		return categories("Ideographic")
	case "JOINCONTROL", "JOIN_CONTROL":
		return categories("Join_Control")
	case "LETTER":
		return categories("L")
	case "LOWERCASE":
		return categories("Ll", "Other_Lowercase")
	case "NONCHARACTERCODEPOINT", "NONCHARACTER_CODE_POINT":
		return categories("Noncharacter_Code_Point")
	case "PUNCTUATION":
		return categories("P")
	case "TITLECASE":
		return categories("Lt")
	case "UPPERCASE":
		return categories("Lu", "Other_Uppercase")
	case "WHITESPACE", "WHITE_SPACE":
		return categories("White_Space")
	case "WORD":
		return categories("L", "Nl", "Other_Alphabetic", "M", "Nd", "Pc", "Join_Control")
	}
	return unicodePOSIX(name, anyCase)
}

var posixProperties = map[string]string{
	"ALPHA": "ALPHABETIC", "CNTRL": "CONTROL", "LOWER": "LOWERCASE", "PUNCT": "PUNCTUATION",
	"SPACE": "WHITESPACE", "UPPER": "UPPERCASE", "XDIGIT": "HEXDIGIT",
}

// unicodePOSIX looks up the upper-case name of a POSIX class as (?U) reads it.
func unicodePOSIX(name string, anyCase bool) Set {
	if long, ok := posixProperties[name]; ok {
		return unicodeProperty(long, anyCase)
	}
	switch name {
	case "ALNUM":
		return categories("L", "Nl", "Other_Alphabetic", "Nd")
	case "BLANK":
		return categories("Zs").Or(Of('\t'))
	case "DIGIT":
		return categories("Nd")
	case "GRAPH":
		return categories("Z", "Cc", "Cs", "Cn").Not()
	case "PRINT":
		return categories("Zl", "Zp", "Cc", "Cs", "Cn").Not()
	}
	return nil
}

// shorthand returns the set of \d, \s, \w, \h, \v or their capitals, or nil.
func shorthand(letter rune, f flags) Set {
	pick := func(ends, name string) Set {
		if f&unicodeClasses != 0 {
			return unicodeProperty(name, false)
		}
		return between(ends)
	}
	switch letter {
	case 'd':
		return pick("09", "DIGIT")
	case 's':
		return pick("\t\r  ", "WHITESPACE")
	case 'w':
		return pick("09AZ__az", "WORD")
	case 'h':
		return Of('\t', ' ', 0xA0, 0x1680, 0x180E, 0x202F, 0x205F, 0x3000).Or(Set{{0x2000, 0x200A}})
	case 'v':
		return Terminators.Or(Of('\v', '\f'))
	case 'D', 'S', 'W', 'H', 'V':
		return shorthand(unicode.ToLower(letter), f).Not()
	}
	return nil
}
