#include "statics/jvm/input.h"

#include "base/fail.h"
#include "base/interner.h"
#include "statics/jvm/class_reader.h"

#include <string.h>
#include <sys/stat.h>
#include <zip.h>

enum { MIB = 1 << 20, MAX_LAUNCHER_BYTES = 1 << 16 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

enum kind { KIND_OTHER, KIND_CLASS, KIND_ARCHIVE, KIND_NATIVE, KIND_UNREAD, KIND_COUNT };

struct input {
    struct jvm_program *program;
    struct audit *audit;
    uint64_t unpacked_bytes, files;
    /* The files and folders that have been read, by device and inode. Symbolic links may form a
     * cycle. */
    struct interner numbers, seen;
    struct {
        unsigned count;
        const char *first;
    } passed[KIND_COUNT];
};

static bool read_archive(struct input *input, const char *origin, const uint8_t *bytes,
                         size_t size_bytes, unsigned depth, GError **err);

/* Inside an archive or a folder, a file's name decides its kind, as it does for the JVM. */
static enum kind kind_of(const char *path)
{
    static const struct {
        const char *ending;
        enum kind kind;
    } kinds[] = {
        { ".class", KIND_CLASS }, { ".jar", KIND_ARCHIVE }, { ".war", KIND_ARCHIVE },
        { ".ear", KIND_ARCHIVE }, { ".aar", KIND_ARCHIVE }, { ".jmod", KIND_ARCHIVE },
        { ".so", KIND_NATIVE },   { ".zip", KIND_UNREAD },  { ".dex", KIND_UNREAD },
    };
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *ending = strrchr(name, '.');
    if (!ending || g_str_has_prefix(name, "._")) /* macOS keeps a file's attributes there. */
        return KIND_OTHER;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_ascii_strcasecmp(ending, kinds[i].ending) == 0)
            return kinds[i].kind;
    return KIND_OTHER;
}

static bool is_read(enum kind kind)
{
    return kind == KIND_CLASS || kind == KIND_ARCHIVE;
}

static void pass_over(struct input *input, enum kind kind, const char *origin)
{
    if (input->passed[kind].count++ == 0)
        input->passed[kind].first = audit_string(input->audit, origin);
}

static bool admit_files(struct input *input, const char *origin, uint64_t count, GError **err)
{
    input->files += count;
    return input->files <= JVM_MAX_FILES ||
           fail(err, "%s takes the input past the limit of %d files; audit it in parts", origin,
                JVM_MAX_FILES);
}

static bool admit_bytes(struct input *input, const char *origin, enum kind kind,
                        uint64_t size_bytes, GError **err)
{
    if (kind == KIND_CLASS && size_bytes > (uint64_t)JVM_MAX_CLASS_MIB * MIB)
        return fail(err, "%s is larger than the limit of %d MiB for a class file", origin,
                    JVM_MAX_CLASS_MIB);
    if (size_bytes > (uint64_t)JVM_MAX_UNPACKED_MIB * MIB - input->unpacked_bytes)
        return fail(err, "%s takes the input past the limit of %d MiB, unpacked; audit it in parts",
                    origin, JVM_MAX_UNPACKED_MIB);
    input->unpacked_bytes += size_bytes;
    return true;
}

static bool read_class(struct input *input, const char *origin, const uint8_t *bytes,
                       size_t size_bytes, GError **err)
{
    static const char versions[] = "META-INF/versions/";
    struct class_file *file = class_file_read(bytes, size_bytes, err);
    if (!file) {
        g_prefix_error(err, "cannot read the class file %s: ", origin);
        return false;
    }
    const char *folder = g_strrstr(origin, versions);
    jvm_program_add(input->program, file, origin,
                    folder ? g_ascii_strtoull(folder + strlen(versions), NULL, 10) : 0);
    return true;
}

static const uint8_t *first_entry(const uint8_t *bytes, size_t size_bytes)
{
    return size_bytes ? memmem(bytes, MIN(size_bytes, MAX_LAUNCHER_BYTES), "PK\3\4", 4) : NULL;
}

static zip_t *open_from(const uint8_t *bytes, size_t size_bytes, zip_error_t *error)
{
    zip_source_t *source = zip_source_buffer_create(bytes, size_bytes, 0, error);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, error) : NULL;
    if (!zip)
        zip_source_free(source);
    return zip;
}

/* The zip data may follow a launcher script or a jmod's header, and its offsets may or may not
 * include that prefix. */
static zip_t *open_archive(const char *origin, const uint8_t *bytes, size_t size_bytes,
                           GError **err)
{
    if (size_bytes == 0)
        return fail(err, "cannot read the archive %s: it is empty", origin);
    zip_error_t error;
    zip_error_init(&error);
    const uint8_t *start = first_entry(bytes, size_bytes);
    zip_t *zip = open_from(bytes, size_bytes, &error);
    if (!zip && start && start != bytes)
        zip = open_from(start, size_bytes - (start - bytes), &error);
    if (!zip)
        fail(err, "cannot read the archive %s: it is damaged or cut short (%s)", origin,
             zip_error_strerror(&error));
    zip_error_fini(&error);
    return zip;
}

static uint8_t *unpack(zip_t *zip, const zip_stat_t *entry, const char *origin, GError **err)
{
    if (entry->encryption_method != ZIP_EM_NONE)
        return fail(err, "%s is encrypted; unpack the archive, and audit the folder", origin);
    g_autoptr(zip_file_t) file = zip_fopen_index(zip, entry->index, 0);
    if (!file)
        return fail(err, "cannot unpack %s: %s", origin, zip_strerror(zip));
    /* We ask for one byte too many, so that libzip reaches the end and verifies the checksum. */
    g_autofree uint8_t *bytes = g_malloc(entry->size + 1);
    zip_int64_t size_bytes = zip_fread(file, bytes, entry->size + 1);
    if (size_bytes < 0 || zip_fread(file, bytes + entry->size, 1) < 0)
        return fail(err, "cannot unpack %s: it is damaged (%s)", origin, zip_file_strerror(file));
    if ((uint64_t)size_bytes != entry->size)
        return fail(err, "cannot unpack %s: its size is not what the archive says", origin);
    return g_steal_pointer(&bytes);
}

static bool read_entry(struct input *input, zip_t *zip, const zip_stat_t *entry, const char *origin,
                       unsigned depth, GError **err)
{
    g_autofree uint8_t *bytes = unpack(zip, entry, origin, err);
    if (!bytes)
        return false;
    return kind_of(entry->name) == KIND_CLASS
               ? read_class(input, origin, bytes, entry->size, err)
               : read_archive(input, origin, bytes, entry->size, depth + 1, err);
}

static bool read_archive(struct input *input, const char *origin, const uint8_t *bytes,
                         size_t size_bytes, unsigned depth, GError **err)
{
    if (depth > JVM_MAX_ARCHIVE_DEPTH)
        return fail(err, "%s is nested deeper than the limit of %d archives", origin,
                    JVM_MAX_ARCHIVE_DEPTH);
    g_autoptr(zip_t) zip = open_archive(origin, bytes, size_bytes, err);
    zip_int64_t count = zip ? zip_get_num_entries(zip, 0) : 0;
    if (!zip || !admit_files(input, origin, count, err))
        return false;
    /* The first pass only adds up the sizes, so that an oversized archive is refused before
     * anything is unpacked. */
    for (int pass = 0; pass < 2; pass++) {
        for (zip_int64_t i = 0; i < count; i++) {
            zip_stat_t entry;
            if (zip_stat_index(zip, i, 0, &entry) != 0)
                return fail(err, "cannot read the archive %s: %s", origin, zip_strerror(zip));
            enum kind kind = kind_of(entry.name);
            g_autofree char *member = g_strdup_printf("%s(%s)", origin, entry.name);
            if (pass == 0 && !is_read(kind))
                pass_over(input, kind, member);
            if (is_read(kind) && !(pass == 0 ? admit_bytes(input, member, kind, entry.size, err)
                                             : read_entry(input, zip, &entry, member, depth, err)))
                return false;
        }
    }
    return true;
}

/* If `kind` is KIND_OTHER, the file's contents decide. */
static bool read_file(struct input *input, const char *path, enum kind kind, GError **err)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, err);
    if (!file)
        return false;
    const uint8_t *bytes = (const uint8_t *)g_mapped_file_get_contents(file);
    size_t size_bytes = g_mapped_file_get_length(file);
    if (kind == KIND_CLASS || class_file_sniff(bytes, size_bytes))
        return admit_bytes(input, path, KIND_CLASS, size_bytes, err) &&
               read_class(input, path, bytes, size_bytes, err);
    return read_archive(input, path, bytes, size_bytes, 1, err);
}

static bool is_new(struct input *input, const struct stat *status)
{
    uint32_t count = input->seen.count;
    uint32_t device = interner_add(&input->numbers, status->st_dev);
    uint32_t inode = interner_add(&input->numbers, status->st_ino);
    return interner_add(&input->seen, interner_pair(device, inode)) == count;
}

static int compare_paths(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static GPtrArray *list_folder(struct input *input, const char *path, GError **err)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, err);
    if (!folder)
        return NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = NULL; (name = g_dir_read_name(folder));) {
        if (!admit_files(input, path, 1, err))
            return NULL;
        g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    }
    g_ptr_array_sort(paths, compare_paths);
    return g_steal_pointer(&paths);
}

static bool read_path(struct input *input, const char *path, unsigned depth, GError **err)
{
    enum kind kind = depth ? kind_of(path) : KIND_OTHER;
    bool is_wanted = depth == 0 || is_read(kind);
    struct stat status;
    if (stat(path, &status) != 0)
        return !is_wanted || fail_errno(err, "cannot read %s", path);
    if (!is_wanted && !S_ISDIR(status.st_mode)) {
        pass_over(input, kind, path);
        return true;
    }
    if (!is_new(input, &status))
        return true;
    if (S_ISREG(status.st_mode))
        return read_file(input, path, kind, err);
    if (!S_ISDIR(status.st_mode))
        return fail(err, "%s is neither a plain file nor a folder", path);
    if (depth > JVM_MAX_FOLDER_DEPTH)
        return fail(err, "%s is nested deeper than the limit of %d folders", path,
                    JVM_MAX_FOLDER_DEPTH);
    g_autoptr(GPtrArray) paths = list_folder(input, path, err);
    for (unsigned i = 0; paths && i < paths->len; i++)
        if (!read_path(input, paths->pdata[i], depth + 1, err))
            return false;
    return paths;
}

static void note_passed(const struct input *input, enum kind kind, const char *what)
{
    unsigned count = input->passed[kind].count;
    g_autofree char *more = count > 1 ? g_strdup_printf(" and %u more", count - 1) : g_strdup("");
    if (count)
        audit_note(input->audit, "%s: %s%s.", what, input->passed[kind].first, more);
}

bool jvm_input_sniff(const uint8_t *bytes, size_t size_bytes)
{
    if (size_bytes < 4)
        return false;
    return class_file_sniff(bytes, size_bytes) || memcmp(bytes, "PK\3\4", 4) == 0 ||
           memcmp(bytes, "PK\5\6", 4) == 0 ||
           ((memcmp(bytes, "#!", 2) == 0 || memcmp(bytes, "JM", 2) == 0) &&
            first_entry(bytes, size_bytes));
}

bool jvm_input_read(const char *path, struct jvm_program *program, struct audit *audit,
                    GError **err)
{
    struct input input = { .program = program, .audit = audit };
    bool is_done = read_path(&input, path, 0, err);
    interner_clear(&input.numbers);
    interner_clear(&input.seen);
    note_passed(&input, KIND_NATIVE, "Native libraries need an audit of their own");
    note_passed(&input, KIND_UNREAD, "Not read, though it may hold classes");
    return is_done && (program->classes->len || fail(err, "%s holds no class files", path));
}
