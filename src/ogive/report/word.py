"""Sections as the tables of a Word document, with the three rules that journals ask for."""

import io
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt

from ogive.report.section import Section, typeset
from ogive.report.terminal import printable

_TEXT_WIDTH = 6.5
_RULE = 'w:val="single" w:sz="6" w:color="000000"'
_TABLE_RULES = f"<w:tblBorders {nsdecls('w')}><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>"
_HEADER_RULE = f"<w:tcBorders {nsdecls('w')}><w:bottom {_RULE}/></w:tcBorders>"


def _length(text: str) -> float:
    return len(text) + 0.5 * sum(map(str.isupper, text))


def _add_table(document: Any, section: Section) -> None:
    rows = [list(section.header)] * bool(section.header) + typeset(section)
    count = max(map(len, rows))
    lengths = [min(45, 3 + max(_length(row[column]) for row in rows if column < len(row))) for column in range(count)]
    table = document.add_table(0, count)
    table._tbl.tblPr.insert_element_before(parse_xml(_TABLE_RULES), "w:tblLayout", "w:tblLook")
    for column, length in zip(table.columns, lengths, strict=True):
        column.width = Inches(length * min(0.1, _TEXT_WIDTH / sum(lengths)))
    blank = table.add_row()
    for column, cell in enumerate(blank.cells):
        cell.paragraphs[0].style = "Table Number" if section.is_numeric(column) else "Table Text"
    table._tbl.remove(blank._tr)
    for cells in rows:  # Copying one styled row is many times quicker than styling each.
        table._tbl.append(row := deepcopy(blank._tr))
        for cell, text in zip(row.tc_lst, cells, strict=False):
            cell.p_lst[0].add_r().add_t(printable(text))
    if section.header:
        table.rows[0]._tr.get_or_add_trPr().append(parse_xml(f"<w:tblHeader {nsdecls('w')}/>"))
        for cell in table.rows[0].cells:
            cell._tc.get_or_add_tcPr().append(parse_xml(_HEADER_RULE))


def word_document(title: str, paragraphs: Sequence[str], tables: Sequence[Section]) -> bytes:
    document: Any = Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    document.styles["Normal"].font.name = "Times New Roman"
    for name, alignment in (("Table Text", WD_ALIGN_PARAGRAPH.LEFT), ("Table Number", WD_ALIGN_PARAGRAPH.RIGHT)):
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = document.styles["Normal"], Pt(10)
        style.paragraph_format.alignment, style.paragraph_format.space_after = alignment, Pt(1)
    document.add_paragraph().add_run(printable(title)).bold = True
    for paragraph in paragraphs:
        document.add_paragraph(printable(paragraph))
    for number, section in enumerate(tables, 1):
        caption = document.add_paragraph()
        caption.paragraph_format.keep_with_next, caption.paragraph_format.space_before = True, Pt(18)
        caption.add_run(f"Table {number}\n").bold = True
        caption.add_run(printable(section.title)).italic = True
        _add_table(document, section)
        for note in section.notes:
            document.add_paragraph(printable(note), "Table Text")
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()
