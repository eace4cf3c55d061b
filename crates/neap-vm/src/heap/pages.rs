//! Where objects live: pages of equal cells, and separate blocks for large objects.
//!
//! Marks are in the objects, so nothing finds a page from an address. That keeps a small isolate small: its first
//! objects have blocks of their own, and each class then starts with a page of a few cells and doubles from there.

use super::{Gc, Header, Heap, Kind, List, STEP_WORK, poison, prefetch};
use std::ptr::{NonNull, null_mut};

pub const CELL_ALIGN: usize = 16;
/// Fits a table with the most values that a constructor puts in place.
pub const MAX_CELL: usize = 576;
/// Class `n` holds cells of `n * CELL_ALIGN` bytes.
pub const CLASSES: usize = MAX_CELL / CELL_ALIGN + 1;
const OBJECTS_BEFORE_PAGES: usize = 64;
const FIRST_PAGE_BYTES: usize = 256;
const FULL_PAGE_BYTES: usize = 16 << 10;
/// A heap has about this many pages before any is full, so that its partly used ones waste little.
const FEWEST_PAGES: usize = 64;
const _: () = assert!(FULL_PAGE_BYTES <= u16::MAX as usize, "`list_bytes` is too narrow");

#[repr(C)]
pub struct FreeCell {
    header: Header,
    /// The size of this cell and of those after it in its list.
    list_bytes: u16,
    next: *mut FreeCell,
}

impl FreeCell {
    /// # Safety
    /// `cell` is one of `size` bytes that nothing uses.
    #[inline(always)]
    unsafe fn write(cell: *mut FreeCell, size: usize, list_bytes: usize, next: *mut FreeCell) {
        // SAFETY: the caller's duty.
        unsafe { cell.write(FreeCell { header: Header::new(Kind::Free), list_bytes: list_bytes as u16, next }) };
        poison::forbid(cell.wrapping_add(1).cast(), size - size_of::<FreeCell>());
    }
}

/// The cells come before it, so that they start on a cache line.
#[repr(C)]
pub struct Page {
    next: *mut Page,
    free: *mut FreeCell,
    bytes: usize,
    /// How much of this page the heap's total includes. All of it, once its free cells are being handed out.
    counted: usize,
}

impl Page {
    #[inline(always)]
    fn cells(&self) -> std::ops::Range<usize> {
        let end = self as *const Page as usize;
        end - self.bytes..end
    }
}

#[derive(Clone, Copy)]
struct PageList(*mut Page);

impl PageList {
    fn push(&mut self, page: &mut Page) {
        page.next = self.0;
        self.0 = page;
    }

    fn pop<'p>(&mut self) -> Option<&'p mut Page> {
        // SAFETY: a page is in one list at a time, and this takes it out.
        let page = unsafe { self.0.as_mut()? };
        self.0 = page.next;
        Some(page)
    }
}

pub struct Class {
    /// Last cycle's `used`, `spare` and `full`: the order in which they are likely to have room.
    unswept: [PageList; 3],
    /// Swept, with free cells.
    spare: PageList,
    used: PageList,
    /// The sweep found nothing dead there.
    full: PageList,
    doublings: u8,
}

impl Class {
    const NONE: PageList = PageList(null_mut());
    const EMPTY: Class =
        Class { unswept: [Self::NONE; 3], spare: Self::NONE, used: Self::NONE, full: Self::NONE, doublings: 0 };

    fn pop_unswept<'p>(&mut self) -> Option<&'p mut Page> {
        self.unswept.iter_mut().find_map(PageList::pop)
    }
}

pub struct Classes([Class; CLASSES]);

impl Default for Classes {
    fn default() -> Classes {
        Classes([Class::EMPTY; CLASSES])
    }
}

#[derive(Default)]
pub struct LargeObjects {
    unswept: List<(Gc<Header>, usize)>,
    swept: List<(Gc<Header>, usize)>,
}

/// Full pages that one allocation sweeps in vain before it takes a new page, so that its pause is bounded.
const SWEEP_PATIENCE: usize = STEP_WORK / FULL_PAGE_BYTES;

impl Heap {
    #[inline(always)]
    pub fn allocate_cell(&mut self, bytes: usize) -> NonNull<u8> {
        #[cfg(debug_assertions)]
        self.count_allocation();
        if bytes > MAX_CELL {
            return self.allocate_large(bytes);
        }
        let class = bytes.div_ceil(CELL_ALIGN);
        let cell = NonNull::new(self.free[class]).unwrap_or_else(|| self.refill(class));
        // SAFETY: a free list holds only free cells.
        self.free[class] = unsafe { cell.as_ref().next };
        cell.cast()
    }

    #[inline(never)]
    fn allocate_large(&mut self, bytes: usize) -> NonNull<u8> {
        let block = self.take_block(bytes);
        self.note_large(block, bytes);
        block
    }

    fn note_large(&mut self, block: NonNull<u8>, bytes: usize) {
        self.note_allocated(bytes);
        self.large.swept.push((Gc(block.cast()), bytes));
    }

    /// Makes a block into a large object, whose trailing data is there already.
    ///
    /// # Safety
    /// The caller gives up the block, which was allocated with `layout(bytes)`, is longer than
    /// [`MAX_SMALL`](super::MAX_SMALL), and has room for a `T`.
    pub unsafe fn adopt_block<T>(&mut self, block: NonNull<u8>, bytes: usize, object: T) -> Gc<T> {
        self.note_large(block, bytes);
        // SAFETY: the caller's duty.
        unsafe { block.cast().write(object) };
        Gc(block.cast())
    }

    /// Gives the first of a list of free cells.
    #[cold]
    #[inline(never)]
    pub fn refill(&mut self, class: usize) -> NonNull<FreeCell> {
        if self.classes.if_made().is_none() && self.large.swept.len() < OBJECTS_BEFORE_PAGES {
            return self.lone_cell(class * CELL_ALIGN);
        }
        let page = self.page_with_room(class);
        if poison::IS_ON {
            return self.take_one_cell(page, class);
        }
        let handed_out = page.bytes - std::mem::replace(&mut page.counted, page.bytes);
        let first = std::mem::replace(&mut page.free, null_mut());
        self.classes.0[class].used.push(page);
        self.note_allocated(handed_out);
        NonNull::new(first).expect("the page has room")
    }

    fn lone_cell(&mut self, size: usize) -> NonNull<FreeCell> {
        let cell = self.allocate_large(size).cast();
        // SAFETY: it has just been allocated.
        unsafe { FreeCell::write(cell.as_ptr(), size, size, null_mut()) };
        poison::allow(cell.as_ptr().cast(), size);
        cell
    }

    /// Compiled code cannot lift the poison from a cell, so under the sanitizer every list has just one.
    fn take_one_cell(&mut self, page: &mut Page, class: usize) -> NonNull<FreeCell> {
        let (size, cell) = (class * CELL_ALIGN, NonNull::new(page.free).expect("the page has room"));
        // SAFETY: it is a free cell of this class.
        unsafe {
            page.free = cell.as_ref().next;
            FreeCell::write(cell.as_ptr(), size, size, null_mut());
        }
        poison::allow(cell.as_ptr().cast(), size);
        page.counted += size;
        let lists = &mut self.classes.0[class];
        if page.free.is_null() {
            lists.used.push(page)
        } else {
            lists.spare.push(page)
        }
        self.note_allocated(size);
        cell
    }

    fn page_with_room<'p>(&mut self, class: usize) -> &'p mut Page {
        if let Some(page) = self.classes.0[class].spare.pop() {
            return page;
        }
        for patience in (0..SWEEP_PATIENCE).rev() {
            let lists = &mut self.classes.0[class];
            // One that was spare is sure to have room.
            let sure = if patience == 0 { lists.unswept[1].pop() } else { None };
            let Some(page) = sure.or_else(|| lists.pop_unswept()) else { break };
            self.observed(|heap| heap.sweep_page(page, class));
            if !page.free.is_null() {
                return page;
            }
            self.classes.0[class].full.push(page);
        }
        self.new_page(class)
    }

    fn new_page<'p>(&mut self, class: usize) -> &'p mut Page {
        let size = class * CELL_ALIGN;
        let most = (self.counted_bytes() / FEWEST_PAGES).clamp(FULL_PAGE_BYTES / 8, FULL_PAGE_BYTES);
        let doublings = &mut self.classes.0[class].doublings;
        let target = FIRST_PAGE_BYTES << *doublings;
        *doublings += u8::from(target < most);
        let bytes = ((target - size_of::<Page>()) / size).max(1) * size;
        let first = self.take_page(bytes + size_of::<Page>()).as_ptr();
        let mut free = null_mut();
        // SAFETY: every write is inside the block that was just allocated.
        unsafe {
            for offset in (0..bytes).step_by(size).rev() {
                let cell = first.add(offset).cast::<FreeCell>();
                FreeCell::write(cell, size, bytes - offset, free);
                free = cell;
            }
            let page = first.add(bytes).cast::<Page>();
            page.write(Page { next: null_mut(), free, bytes, counted: 0 });
            &mut *page
        }
    }

    /// Frees the page's unmarked objects and links its free cells, in ascending order.
    fn sweep_page(&mut self, page: &mut Page, class: usize) {
        let (size, marked) = (class * CELL_ALIGN, self.marked);
        let cells = page.cells();
        let (mut address, mut free, mut live) = (cells.end, null_mut(), 0);
        // The next page to be swept comes into the cache meanwhile.
        let ahead = if page.next.is_null() { 0 } else { (page.next as usize).wrapping_sub(cells.end) };
        while address > cells.start {
            prefetch(address.wrapping_add(ahead));
            address -= size;
            // SAFETY: every cell of a page starts with a header.
            let object = unsafe { Gc::<Header>::from_address(address) };
            if object.mark.get() == marked {
                live += size;
                continue;
            }
            let (cell, list_bytes) = (address as *mut FreeCell, cells.end - address - live);
            // SAFETY: marking ended without reaching it, and by H3 it is older than that.
            unsafe {
                self.release(object);
                FreeCell::write(cell, size, list_bytes, free);
            }
            free = cell;
        }
        page.free = free;
        self.note_freed(std::mem::replace(&mut page.counted, live) - live);
    }

    pub(super) fn start_sweep(&mut self) {
        std::mem::swap(&mut self.large.unswept, &mut self.large.swept);
        if self.classes.if_made().is_none() {
            self.first_unswept = CLASSES;
            return;
        }
        self.free.fill(null_mut());
        self.first_unswept = 0;
        for class in &mut self.classes.0 {
            class.unswept = [class.used, class.spare, class.full];
            [class.used, class.spare, class.full] = [Class::NONE; 3];
        }
    }

    /// Sweeps one page or large object, and tells how many bytes it looked at. `None` when none is left.
    pub(super) fn sweep_next(&mut self) -> Option<usize> {
        if self.release_discarded(STEP_WORK) {
            return Some(STEP_WORK);
        }
        if let Some((object, bytes)) = self.large.unswept.pop() {
            if self.is_marked(object) {
                self.large.swept.push((object, bytes));
            } else {
                self.note_freed(bytes);
                // SAFETY: it is unreachable, and `allocate_large` made it with this size.
                unsafe {
                    self.release(object);
                    self.give_block(object.0.as_ptr().cast(), bytes);
                }
            }
            return Some(MAX_CELL);
        }
        let mut classes = self.first_unswept..CLASSES;
        let Some((class, page)) = classes.find_map(|class| Some((class, self.classes.0[class].pop_unswept()?))) else {
            return self.trim_arena(STEP_WORK);
        };
        self.first_unswept = class;
        self.sweep_page(page, class);
        let bytes = page.bytes;
        if page.counted == 0 {
            let first = page.cells().start as *mut u8;
            poison::allow(first, bytes);
            // SAFETY: it holds no object and is in no list.
            unsafe { self.give_page(first, bytes + size_of::<Page>()) };
        } else if page.free.is_null() {
            self.classes.0[class].full.push(page);
        } else {
            self.classes.0[class].spare.push(page);
        }
        Some(bytes)
    }

    /// Only while marking, when no page is unswept.
    pub(super) fn marked_objects(&self) -> Vec<Gc<Header>> {
        let mut objects: Vec<Gc<Header>> = self.large.swept.iter().map(|(object, _)| *object).collect();
        for (class, lists) in self.classes.0.iter().enumerate() {
            for mut list in [lists.used, lists.spare, lists.full] {
                while let Some(page) = list.pop() {
                    let cells = page.cells().step_by(class * CELL_ALIGN);
                    // SAFETY: every cell of a page starts with a header.
                    objects.extend(cells.map(|address| unsafe { Gc::from_address(address) }));
                }
            }
        }
        objects.retain(|object| self.is_marked(*object));
        objects
    }

    /// Bytes that are counted as allocated but still wait in a free list.
    pub(super) fn unused_bytes(&self) -> usize {
        // SAFETY: a free list holds only free cells.
        self.free.iter().filter_map(|first| unsafe { first.as_ref() }).map(|cell| usize::from(cell.list_bytes)).sum()
    }
}
