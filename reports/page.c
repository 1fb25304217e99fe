#include "reports/page.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_WIDTH = 100,
    BAR_WIDTH = 40
};

static const char style[] =
    "body{font:16px/1.5 system-ui,sans-serif;color:#1c2128;background:#fff;max-width:70rem;"
    "margin:1.2rem auto;padding:0 "
    "1rem}h1{font-size:1.6rem;line-height:1.2;margin:0;overflow-wrap:anywhere}h1+.faint{margin:0}"
    "h2{margin-top:2.2rem;font-size:1.25rem}p,li{max-width:50rem;overflow-wrap:anywhere}"
    "ul{margin:.35rem 0}div{overflow-x:auto;margin:1rem 0}"
    "table{border-collapse:collapse;font-size:.875rem;font-variant-numeric:tabular-nums}"
    "th,td{padding:.25rem .6rem;border-bottom:1px solid #d8dee4;text-align:left;"
    "vertical-align:top}th{border-bottom:2px solid #8c959f;vertical-align:bottom}"
    "td:first-child,.r,.good,.warning,.bad{white-space:nowrap}.r{text-align:right}"
    ".good{background:#e2f4e6}.warning{background:#fff3c9}.bad{background:#ffdedb;font-weight:600}"
    ".lead{font-size:1.3rem;font-weight:600;padding:.6rem .8rem;white-space:normal}"
    ".faint{color:#656d76}pre{background:#f3f5f7;padding:.6rem .8rem;margin:.4rem 0;"
    "white-space:pre-wrap;overflow-wrap:anywhere}svg{display:block;max-width:100%;height:auto;"
    "margin:1.2rem 0}a{color:#0550ae}:target{background:#fff3c9}summary{cursor:pointer}"
    "main{display:flex;flex-wrap:wrap;gap:0 2.5rem}section{flex:1 1 24rem;min-width:0}"
    "section h2{margin:.6rem 0 .3rem}section p{margin:.5rem 0}section ul{padding-left:1.1rem}"
    "section pre{font-size:.8rem}figure{display:grid;grid-template-columns:7em 1fr "
    "6.5em;gap:.15rem .5rem;"
    "align-items:center;margin:.5rem "
    "0;font-size:.875rem}figcaption{grid-column:1/4;font-weight:600}"
    "figure i{height:.9rem;min-width:2px;background:#8c959f}figure .bad{background:#d55e00}"
    "figure .good{background:#0072b2}"
    "@media(max-width:40rem){body{font-size:14px;line-height:1.35;margin-top:.6rem}h1{font-size:1."
    "25rem}"
    ".lead{font-size:1.05rem;margin:.5rem 0}section "
    "h2{font-size:1.05rem}figure{font-size:.8rem;gap:0 .5rem}figure i{height:.7rem}}";

static const char *const classes[] = {"", "good", "warning", "bad", "faint"};

static bool is_html(const struct page *page)
{
    return page->medium == MEDIUM_HTML;
}

static void element(const struct page *page, const char *open, const char *text, const char *close)
{
    fputs(open, page->out);
    write_string(page->out, text, is_html(page) ? AS_XML : AS_PLAIN);
    fputs(close, page->out);
}

void page_open(struct page *page, FILE *out, enum medium medium, const char *title)
{
    *page = (struct page){.out = out, .medium = medium};
    if (!is_html(page))
        return;
    fputs("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
          out);
    element(page, "<title>", title, "</title>\n");
    fprintf(out, "<style>%s</style>\n", style);
    element(page, "<h1>", title, "</h1>\n");
}

bool page_close(struct page *page)
{
    if (is_html(page))
        fputs("</html>\n", page->out);
    return !page->out_of_memory;
}

void page_heading(struct page *page, const char *text)
{
    if (is_html(page))
        element(page, "<h2>", text, "</h2>\n");
    else if (page->medium == MEDIUM_COLOUR)
        element(page, "\n\033[1m", text, "\033[0m\n\n");
    else
        element(page, "\n== ", text, "\n\n");
}

static void wrap(const struct page *page, const char *first, const char *indent, const char *text)
{
    size_t column = strlen(first);

    fputs(first, page->out);
    for (bool at_start = true; *text != '\0'; at_start = false) {
        const size_t word = strcspn(text, " ");

        if (!at_start && column + 1 + word > LINE_WIDTH)
            column = (size_t)fprintf(page->out, "\n%s", indent) - 1;
        else if (!at_start)
            column += (size_t)fprintf(page->out, " ");
        write_text(page->out, text, word, AS_PLAIN);
        column += word;
        text += word + (text[word] == ' ');
    }
    fputc('\n', page->out);
}

__attribute__((format(printf, 2, 0))) static char *
format_text(struct page *page, const char *format, va_list arguments)
{
    char *text;

    if (vasprintf(&text, format, arguments) >= 0)
        return text;
    page->out_of_memory = true;
    return NULL;
}

void page_paragraph(struct page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = format_text(page, format, arguments);
    va_end(arguments);
    if (text != NULL && is_html(page)) {
        element(page, "<p>", text, "</p>\n");
    } else if (text != NULL) {
        wrap(page, "", "", text);
        fputc('\n', page->out);
    }
    free(text);
}

void page_lead(struct page *page, enum tone tone, const char *text)
{
    if (is_html(page)) {
        fprintf(page->out, "<p class=\"lead %s\">", classes[tone]);
        element(page, "", text, "</p>\n");
    } else {
        page_paragraph(page, "%s", text);
    }
}

void page_byline(struct page *page, const char *title, const char *text)
{
    if (is_html(page))
        element(page, "<p class=\"faint\">", text, "</p>\n");
    else
        page_paragraph(page, "%s (%s)", title, text);
}

void page_item(struct page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = format_text(page, format, arguments);
    va_end(arguments);
    if (text != NULL && is_html(page))
        element(page, "<ul><li>", text, "</li></ul>\n");
    else if (text != NULL)
        wrap(page, "- ", "  ", text);
    free(text);
}

void page_command(struct page *page, const char *line)
{
    element(page, is_html(page) ? "<pre>" : "    ", line, is_html(page) ? "</pre>\n" : "\n");
}

void page_break(struct page *page)
{
    if (!is_html(page))
        fputc('\n', page->out);
}

static void markup(const struct page *page, const char *html)
{
    if (is_html(page))
        fputs(html, page->out);
}

void page_panel(struct page *page)
{
    markup(page, page->in_panels ? "</section><section>\n" : "<main><section>\n");
    page->in_panels = true;
}

void page_panels_end(struct page *page)
{
    markup(page, "</section></main>\n");
    page->in_panels = false;
}

void page_fold(struct page *page, const char *summary)
{
    if (is_html(page))
        element(page, "<details><summary>", summary, "</summary>\n");
    else
        page_paragraph(page, "%s", summary);
}

void page_fold_end(struct page *page)
{
    markup(page, "</details>\n");
}

void page_bars(struct page *page, const char *caption, const struct bar *bars, size_t count)
{
    double longest = 1e-9;

    for (size_t i = 0; i < count; i++)
        longest = fmax(longest, fmin(bars[i].length, 1e30));
    markup(page, "<figure><figcaption>");
    element(page, "", caption, is_html(page) ? "</figcaption>\n" : "\n");
    for (const struct bar *bar = bars; bar < bars + count; bar++) {
        const double share = fmin(bar->length / longest, 1);

        if (is_html(page)) {
            element(page, "<span>", bar->label, "</span>");
            fprintf(page->out, "<i class=\"%s\" style=\"width:%.1f%%\"></i>", classes[bar->tone],
                    100 * share);
            element(page, "<span class=\"r\">", bar->figure.text, "</span>\n");
        } else {
            fprintf(page->out, "  %-16s%-*.*s%18s\n", bar->label, BAR_WIDTH,
                    (int)ceil(share * BAR_WIDTH), "########################################",
                    bar->figure.text);
        }
    }
    fputs(is_html(page) ? "</figure>\n" : "\n", page->out);
}

void page_cell(struct page *page, enum tone tone, const char *format, ...)
{
    va_list arguments;

    if (!array_reserve(&page->cells, 1)) {
        page->out_of_memory = true;
        return;
    }
    va_start(arguments, format);
    char *text = format_text(page, format, arguments);
    va_end(arguments);
    if (text != NULL)
        page->cells.items[page->cells.count++] = (struct cell){text, tone};
}

void page_text(struct page *page, const char *text)
{
    page_cell(page, TONE_PLAIN, "%s", text);
}

static void linked_cell(struct page *page, const char *name, enum link link)
{
    page_text(page, name);
    if (!page->out_of_memory)
        page->cells.items[page->cells.count - 1].link = link;
}

void page_name(struct page *page, const char *name)
{
    linked_cell(page, name, LINK_TO_MEANING);
}

void page_name_column(struct page *page, const char *name)
{
    page->right_aligned[page->columns++] = false;
    page_name(page, name);
}

void page_meaning(struct page *page, const char *name)
{
    linked_cell(page, name, LINK_MEANING);
}

void page_columns(struct page *page, const char *titles)
{
    while (*titles != '\0' && page->columns < COLUMNS_MAX) {
        const bool right = *titles == '>';
        const size_t size = strcspn(titles += right, "|");

        page->right_aligned[page->columns++] = right;
        page_cell(page, TONE_PLAIN, "%.*s", (int)size, titles);
        titles += size + (titles[size] == '|');
    }
}

static void html_table(const struct page *page)
{
    fputs("<div><table>\n", page->out);
    for (size_t i = 0; i < page->cells.count; i++) {
        const size_t column = i % page->columns;
        const struct cell *cell = &page->cells.items[i];
        const bool right = page->right_aligned[column];

        fprintf(page->out, "%s<%s", column == 0 ? "<tr>" : "", i < page->columns ? "th" : "td");
        if (right || cell->tone != TONE_PLAIN)
            fprintf(page->out, " class=\"%s%s\"", right ? "r " : "", classes[cell->tone]);
        if (cell->link != LINK_NONE)
            element(page, cell->link == LINK_MEANING ? " id=\"" : "><a href=\"#", cell->text, "\"");
        element(page, ">", cell->text, cell->link == LINK_TO_MEANING ? "</a>" : "");
        fputs(column + 1 == page->columns ? "\n" : "", page->out);
    }
    fputs("</table></div>\n", page->out);
}

static void text_table(const struct page *page)
{
    static const char *const colours[] = {"", "\033[32m", "\033[33m", "\033[1;31m", "\033[2m"};
    size_t widths[COLUMNS_MAX] = {0};

    for (size_t i = 0; i < page->cells.count; i++)
        if (strlen(page->cells.items[i].text) > widths[i % page->columns])
            widths[i % page->columns] = strlen(page->cells.items[i].text);
    for (size_t i = 0, owed = 0; i < page->cells.count; i++) {
        const size_t column = i % page->columns;
        const struct cell *cell = &page->cells.items[i];
        const size_t padding = widths[column] - strlen(cell->text);
        const bool coloured = page->medium == MEDIUM_COLOUR && cell->tone != TONE_PLAIN;

        /* Spaces are written only before text, so that no line ends in them. */
        owed += page->right_aligned[column] ? padding : 0;
        if (*cell->text != '\0') {
            fprintf(page->out, "%*s", (int)owed, "");
            element(page, coloured ? colours[cell->tone] : "", cell->text,
                    coloured ? "\033[0m" : "");
            owed = 0;
        }
        owed += 2 + (page->right_aligned[column] ? 0 : padding);
        if (column + 1 == page->columns) {
            fputc('\n', page->out);
            owed = 0;
        }
    }
    fputc('\n', page->out);
}

void page_table_end(struct page *page)
{
    (is_html(page) ? html_table : text_table)(page);
    while (page->cells.count > 0)
        free(page->cells.items[--page->cells.count].text);
    array_free(&page->cells);
    page->columns = 0;
}

void page_plot(struct page *page, const struct plot *plot)
{
    if (is_html(page))
        write_plot(page->out, plot);
}
