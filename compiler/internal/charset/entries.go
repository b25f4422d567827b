package charset

import (
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/big5"
	"github.com/flumec/flumec/runtime/charset/chinese"
	"github.com/flumec/flumec/runtime/charset/japanese"
	"github.com/flumec/flumec/runtime/charset/korean"
	"github.com/flumec/flumec/runtime/charset/singlebyte"
)

var entries = []Entry{
	{charset.UTF8(), "", "UTF8", "UTF8 unicode-1-1-utf-8"},
	{charset.ASCII(), "", "ASCII", "646 ANSI_X3.4-1968 ANSI_X3.4-1986 ASCII IBM367 ISO646-US ISO_646.irv:1991 ascii7 cp367 csASCII default iso-ir-6 iso_646.irv:1983 us"},
	{charset.Latin1(), "", "Latin1", "819 8859_1 IBM-819 IBM819 ISO8859-1 ISO8859_1 ISO_8859-1 ISO_8859-1:1987 ISO_8859_1 cp819 csISOLatin1 iso-ir-100 l1 latin1"},
	{charset.UTF16(), "", "UTF16", "UTF_16 UnicodeBig unicode utf16"},
	{charset.UTF16BE(), "", "UTF16BE", "ISO-10646-UCS-2 UTF_16BE UnicodeBigUnmarked X-UTF-16BE"},
	{charset.UTF16LE(), "", "UTF16LE", "UTF_16LE UnicodeLittleUnmarked X-UTF-16LE"},
	{charset.UTF16LEWithBOM(), "", "UTF16LEWithBOM", "UnicodeLittle"},
	{charset.UTF32(), "", "UTF32", "UTF32 UTF_32"},
	{charset.UTF32BE(), "", "UTF32BE", "UTF_32BE X-UTF-32BE"},
	{charset.UTF32LE(), "", "UTF32LE", "UTF_32LE X-UTF-32LE"},
	{chinese.GBK(), "/chinese", "GBK", "CP936 windows-936"},
	{chinese.GB18030(), "/chinese", "GB18030", "gb18030-2022"},
	{chinese.GB2312(), "/chinese", "GB2312", "EUC_CN euc-cn euccn gb2312 gb2312-1980 gb2312-80 x-EUC-CN"},
	{big5.Big5(), "/big5", "Big5", "csBig5"},
	{japanese.ShiftJIS(), "/japanese", "ShiftJIS", "csShiftJIS ms_kanji shift-jis shift_jis sjis x-sjis"},
	{japanese.Windows31J(), "/japanese", "Windows31J", "MS932 csWindows31J windows-932"},
	{japanese.EUCJP(), "/japanese", "EUCJP", "Extended_UNIX_Code_Packed_Format_for_Japanese csEUCPkdFmtjapanese euc_jp eucjis eucjp x-euc-jp x-eucjp"},
	{korean.EUCKR(), "/korean", "EUCKR", "5601 csEUCKR euc_kr euckr ks_c_5601-1987 ksc5601 ksc5601-1987 ksc5601_1987 ksc_5601"},
	{korean.Windows949(), "/korean", "Windows949", "ms949 ms_949 windows-949 windows949"},
	{singlebyte.Windows1250(), "/singlebyte", "Windows1250", "cp1250 cp5346"},
	{singlebyte.Windows1251(), "/singlebyte", "Windows1251", "ansi-1251 cp1251 cp5347"},
	{singlebyte.Windows1252(), "/singlebyte", "Windows1252", "cp1252 cp5348 ibm-1252 ibm1252"},
	{singlebyte.Windows1253(), "/singlebyte", "Windows1253", "cp1253 cp5349"},
	{singlebyte.Windows1254(), "/singlebyte", "Windows1254", "cp1254 cp5350"},
	{singlebyte.Windows1255(), "/singlebyte", "Windows1255", "cp1255"},
	{singlebyte.Windows1256(), "/singlebyte", "Windows1256", "cp1256"},
	{singlebyte.Windows1257(), "/singlebyte", "Windows1257", "cp1257 cp5353"},
	{singlebyte.Windows1258(), "/singlebyte", "Windows1258", "cp1258"},
	{singlebyte.Windows874(), "/singlebyte", "Windows874", "ms-874 ms874 windows-874"},
	{singlebyte.ISO8859Part2(), "/singlebyte", "ISO8859Part2", "8859_2 912 ISO8859-2 ISO_8859-2 ISO_8859-2:1987 cp912 csISOLatin2 ibm-912 ibm912 iso-ir-101 iso8859_2 l2 latin2"},
	{singlebyte.ISO8859Part3(), "/singlebyte", "ISO8859Part3", "8859_3 913 ISO8859-3 ISO_8859-3 ISO_8859-3:1988 cp913 csISOLatin3 ibm-913 ibm913 iso-ir-109 iso8859_3 l3 latin3"},
	{singlebyte.ISO8859Part4(), "/singlebyte", "ISO8859Part4", "8859_4 914 ISO_8859-4 ISO_8859-4:1988 cp914 csISOLatin4 ibm-914 ibm914 iso-ir-110 iso8859-4 iso8859_4 l4 latin4"},
	{singlebyte.ISO8859Part5(), "/singlebyte", "ISO8859Part5", "8859_5 915 ISO8859-5 ISO_8859-5 ISO_8859-5:1988 cp915 csISOLatinCyrillic cyrillic ibm-915 ibm915 iso-ir-144 iso8859_5"},
	{singlebyte.ISO8859Part6(), "/singlebyte", "ISO8859Part6", "1089 8859_6 ASMO-708 ECMA-114 ISO8859-6 ISO_8859-6 ISO_8859-6:1987 arabic cp1089 csISOLatinArabic ibm-1089 ibm1089 iso-ir-127 iso8859_6"},
	{singlebyte.ISO8859Part7(), "/singlebyte", "ISO8859Part7", "813 8859_7 ECMA-118 ELOT_928 ISO_8859-7 ISO_8859-7:1987 cp813 csISOLatinGreek greek greek8 ibm-813 ibm813 iso-ir-126 iso8859-7 iso8859_7 sun_eu_greek"},
	{singlebyte.ISO8859Part8(), "/singlebyte", "ISO8859Part8", "8859_8 916 ISO8859-8 ISO_8859-8 ISO_8859-8:1988 cp916 csISOLatinHebrew hebrew ibm-916 ibm916 iso-ir-138 iso8859_8"},
	{singlebyte.ISO8859Part9(), "/singlebyte", "ISO8859Part9", "8859_9 920 ISO8859-9 ISO_8859-9 ISO_8859-9:1989 cp920 csISOLatin5 ibm-920 ibm920 iso-ir-148 iso8859_9 l5 latin5"},
	{singlebyte.ISO8859Part13(), "/singlebyte", "ISO8859Part13", "8859_13 ISO8859-13 iso8859_13 iso_8859-13"},
	{singlebyte.ISO8859Part15(), "/singlebyte", "ISO8859Part15", "8859_15 923 IBM-923 IBM923 ISO-8859-15 ISO8859-15 ISO8859_15 ISO8859_15_FDIS ISO_8859-15 L9 LATIN0 LATIN9 Latin-9 cp923 csISO885915 csISOlatin0 csISOlatin9"},
	{singlebyte.ISO8859Part16(), "/singlebyte", "ISO8859Part16", "ISO8859_16 ISO_8859-16 ISO_8859-16:2001 csISO885916 iso-ir-226 l10 latin10"},
	{singlebyte.KOI8R(), "/singlebyte", "KOI8R", "cskoi8r koi8 koi8_r"},
	{singlebyte.KOI8U(), "/singlebyte", "KOI8U", "koi8_u"},
	{singlebyte.IBM437(), "/singlebyte", "IBM437", "437 cp437 cspc8codepage437 ibm-437 ibm437 windows-437"},
	{singlebyte.IBM850(), "/singlebyte", "IBM850", "850 cp850 cspc850multilingual ibm-850 ibm850"},
	{singlebyte.IBM852(), "/singlebyte", "IBM852", "852 cp852 csPCp852 ibm-852 ibm852"},
	{singlebyte.IBM855(), "/singlebyte", "IBM855", "855 cp855 cspcp855 ibm-855 ibm855"},
	{singlebyte.IBM860(), "/singlebyte", "IBM860", "860 cp860 csIBM860 ibm-860 ibm860"},
	{singlebyte.IBM862(), "/singlebyte", "IBM862", "862 cp862 csIBM862 cspc862latinhebrew ibm-862 ibm862"},
	{singlebyte.IBM863(), "/singlebyte", "IBM863", "863 cp863 csIBM863 ibm-863 ibm863"},
	{singlebyte.IBM865(), "/singlebyte", "IBM865", "865 cp865 csIBM865 ibm-865 ibm865"},
	{singlebyte.IBM866(), "/singlebyte", "IBM866", "866 cp866 csIBM866 ibm-866 ibm866"},
}
