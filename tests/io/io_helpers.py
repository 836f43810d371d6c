import openpyxl

from cpg_data.io.read import read_examples

PAIRS = [("walk twice", "W W"), ("look", "L")]


def pairs(source, **options):
    return [example[:2] for example in read_examples(source, **options)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()  # Its first sheet stays empty.
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
